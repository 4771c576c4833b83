// What the packages for both OpenClaw generations share. They differ only in how they inject.
import { homedir } from 'node:os'
import { join } from 'node:path'
import { createEngine } from '../engine/engine.mjs'

const ROLES = { user: 'user', assistant: 'assistant', toolResult: 'tool' }

function plain({ role, content, isError }) {
  const text = typeof content === 'string' ? content : content.flatMap(part => part.text ?? []).join('\n')
  return { role: ROLES[role], content: text, ...(role === 'toolResult' && { failed: Boolean(isError) }) }
}

/** Creates the engine, and forwards tool calls and the end of each turn to it. */
export function connect(api) {
  const engine = createEngine({
    host: 'openclaw',
    dataDir: process.env.OPENCLAW_STATE_DIR ?? join(homedir(), '.openclaw'),
    settings: api.pluginConfig ?? {},
    log: line => api.logger.warn(line),
  })
  for (const { name, description, parameters, run } of engine.tools) {
    const tool = ({ sessionId: session }) => ({
      name,
      label: name,
      description,
      parameters,
      execute: async (_id, args) => ({ content: [{ type: 'text', text: await run(args, { session }) }] }),
    })
    api.registerTool(tool, { name })
  }
  if (engine.onTurnEnd) {
    api.on('agent_end', ({ messages }, { sessionId: session }) =>
      engine.onTurnEnd({ session, messages: messages.filter(({ role }) => role in ROLES).map(plain) }),
    )
  }
  return engine
}
