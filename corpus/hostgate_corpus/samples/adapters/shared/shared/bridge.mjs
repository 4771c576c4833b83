// The engine for Python hosts: one request on stdin, the answer on stdout, log lines on stderr.
import { json } from 'node:stream/consumers'
import { createEngine } from '../engine/engine.mjs'
import { readSettings } from './settings.mjs'

const { action, host, dataDir, settings, ...input } = await json(process.stdin)
const engine = createEngine({ host, dataDir, settings: settings ?? readSettings(dataDir), log: console.error })
const actions = {
  describe: () => ({ tools: engine.tools, injects: Boolean(engine.onPrompt), watches: Boolean(engine.onTurnEnd) }),
  prompt: () => engine.onPrompt(input),
  call: () => engine.tools.find(tool => tool.name === input.name).run(input.arguments, input),
  turnEnd: () => engine.onTurnEnd(input),
}
console.log(JSON.stringify((await actions[action]()) ?? null))
