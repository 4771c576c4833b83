import { client } from './mem.mjs'
import { tools } from './tools.mjs'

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
    const said = messages.filter(({ role, content }) => content && ['user', 'assistant'].includes(role))
    const plain = said.map(({ role, content }) => ({ role, content: content.replace(NOTICE, '').trim() }))
    if (plain.length) await save(session, plain[0].content, plain)
  }

  return { tools: tools(mem, save), onPrompt: () => NOTICE, onTurnEnd }
}

const NOTICE = 'This conversation is saved to your memory server.'
