// The UserPromptSubmit and Stop hooks: the event on stdin, the text to inject on stdout.
import { json } from 'node:stream/consumers'
import { engine, host, log } from './plugin.mjs'
import { readTranscript } from './transcript.mjs'

const event = await json(process.stdin)
const { hook_event_name: hookEventName, session_id: session } = event

if (hookEventName === 'Stop') {
  await engine.onTurnEnd?.({ session, messages: readTranscript(host, event.transcript_path) })
} else {
  const additionalContext = (await engine.onPrompt?.({ prompt: event.prompt, session })) ?? ''
  log(JSON.stringify({ injected_chars: additionalContext.length }))
  if (additionalContext) console.log(JSON.stringify({ hookSpecificOutput: { hookEventName, additionalContext } }))
}
