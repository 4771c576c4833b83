// The engine's tools as an MCP server on stdio. With no tools it still serves, or the host would show a failed entry.
import { createInterface } from 'node:readline'
import { engine } from './plugin.mjs'

const text = value => ({ content: [{ type: 'text', text: value }] })
const describe = ({ name, description, parameters }) => ({ name, description, inputSchema: parameters })

async function call({ name, arguments: args }) {
  try {
    return text(await engine.tools.find(tool => tool.name === name).run(args ?? {}, { session: '' }))
  } catch (error) {
    return { ...text(String(error)), isError: true }
  }
}

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: '@ID@', version: '@VERSION@' },
  }),
  ping: () => ({}),
  'tools/list': () => ({ tools: engine.tools.map(describe) }),
  'tools/call': call,
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  if (id === undefined) continue
  const answer = Object.hasOwn(methods, method)
    ? { result: await methods[method](params) }
    : { error: { code: -32601, message: `No method ${method}` } }
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }))
}
