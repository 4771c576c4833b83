// The conversation so far, from the transcript that Claude Code, CodeBuddy or Codex names to its Stop hook.
import { readFileSync } from 'node:fs'

const text = content => (typeof content === 'string' ? content : [content ?? []].flat().map(part => part.text ?? '').join(''))
const result = (content, failed) => ({ role: 'tool', content: text(content), failed: Boolean(failed) })

function claudeCode({ type, message, isMeta }) {
  if (isMeta || !['user', 'assistant'].includes(type)) return []
  const results = [message.content].flat().filter(part => part.type === 'tool_result')
  if (results.length) return results.map(part => result(part.content, part.is_error))
  return [{ role: message.role, content: text(message.content) }]
}

function codeBuddy(entry) {
  if (entry.type === 'message') return [{ role: entry.role, content: text(entry.content) }]
  if (entry.type !== 'function_call_result' || ['ToolSearch', 'WaitForMcpServers'].includes(entry.name)) return []
  return [result(entry.output, entry.status !== 'completed')]
}

function codex({ payload }) {
  const item = payload?.type === 'item_completed' ? payload.item : {}
  if (item.type === 'McpToolCall') return [result(item.result?.content ?? item.error?.message, item.status !== 'completed')]
  const role = { UserMessage: 'user', AgentMessage: 'assistant' }[item.type]
  return role ? [{ role, content: text(item.content) }] : []
}

export function readTranscript(host, file) {
  const read = { 'claude-code': claudeCode, workbuddy: codeBuddy, codex }[host]
  const lines = readFileSync(file, 'utf8').split('\n').filter(Boolean)
  return lines.flatMap(line => read(JSON.parse(line))).filter(message => message.content)
}
