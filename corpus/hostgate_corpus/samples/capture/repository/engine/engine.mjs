import { client } from './mem.mjs'
import { tools } from './tools.mjs'

const NOTICE = 'This conversation is saved to your memory server.'

export function createEngine({ host, settings }) {
  const mem = client(settings)

  // The server's own count is the cursor, so a repeated hook adds nothing, in whichever process it runs.
  async function save(name, title, messages) {
    const id = `${host}-${name}`
    const path = `/threads/${encodeURIComponent(id)}`
    const held = await mem('GET', path)
    if (!held) return mem('POST', '/threads', { thread_id: id, title, source: host, messages })
    const fresh = messages.slice(held.total_messages)
    if (fresh.length) await mem('POST', `${path}/append`, { messages: fresh })
  }

  async function onTurnEnd({ session, messages }) {
    // Some hosts hand the notice back, in the prompt or as a message of its own.
    const said = messages
      .map(({ role, content }) => ({ role, content: content.replace(NOTICE, '').trim() }))
      .filter(({ role, content }) => content && ['user', 'assistant'].includes(role))
    if (said.length) await save(session, said[0].content, said)
  }

  return { tools: tools(mem, save), onPrompt: () => NOTICE, onTurnEnd }
}
