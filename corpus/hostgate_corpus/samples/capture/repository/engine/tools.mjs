import { createHash } from 'node:crypto'

export const tools = (mem, save) => [
  {
    name: 'threadkeep_status',
    description: 'Checks the connection to the memory server.',
    parameters: { type: 'object', properties: {} },
    run: async () => `The server is ${(await mem('GET', '/health')).status}.`,
  },
  {
    name: 'threadkeep_save_thread',
    description: 'Saves a summary of this conversation as a thread of its own.',
    parameters: { type: 'object', properties: { summary: { type: 'string' } }, required: ['summary'] },
    async run({ summary }) {
      const name = `summary-${createHash('sha256').update(summary).digest('hex').slice(0, 12)}`
      await save(name, summary, [{ role: 'assistant', content: summary }])
      return `Saved ${name}.`
    },
  },
]
