import { homedir } from 'node:os'
import { join } from 'node:path'
import { createEngine } from '../engine/engine.mjs'

const spoken = part => part.type === 'text' && !part.synthetic

function transcript(messages) {
  return messages.flatMap(({ info, parts }) =>
    parts.flatMap(part => {
      if (spoken(part)) return [{ role: info.role, content: part.text }]
      if (part.type !== 'tool') return []
      const { status, output, error } = part.state
      return [{ role: 'tool', content: output ?? error ?? '', failed: status === 'error' }]
    }),
  )
}

async function server({ client }, settings = {}) {
  const dataDir = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'opencode')
  const engine = createEngine({ host: 'opencode', dataDir, settings, log: console.error })
  const hooks = { tool: {} }

  for (const { name, description, parameters, run } of engine.tools) {
    const execute = async (args, { sessionID }) => run(args, { session: sessionID })
    hooks.tool[name] = { description, args: parameters.properties ?? {}, execute }
  }

  if (engine.onPrompt) {
    hooks['chat.message'] = async ({ sessionID }, { message, parts }) => {
      const prompt = parts.filter(spoken).map(part => part.text)
      const text = await engine.onPrompt({ prompt: prompt.join('\n'), session: sessionID })
      // Parts are ordered by id.
      const id = `${parts.at(-1).id}z`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: 'text', text, synthetic: true })
    }
  }

  if (engine.onTurnEnd) {
    // OpenCode does not await `event`, but it does await `dispose`.
    let pending = Promise.resolve()
    const forward = async session => {
      const { data } = await client.session.messages({ path: { id: session } })
      await engine.onTurnEnd({ session, messages: transcript(data) })
    }
    hooks.event = async ({ event }) => {
      if (event.type !== 'session.idle') return
      pending = pending.then(() => forward(event.properties.sessionID)).catch(console.error)
    }
    hooks.dispose = () => pending
  }
  return hooks
}

export default { id: '@ID@', server }
