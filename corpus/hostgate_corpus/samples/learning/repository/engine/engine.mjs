import { randomUUID } from 'node:crypto'
import { adviceFor, feedBack, listing } from './advice.mjs'
import { drain } from './distil.mjs'
import { sql, transaction } from './store.mjs'

/** The turn's last tool result decides. A shell tool may report a non-zero exit as an ordinary result. */
function outcomeOf(messages) {
  const turn = messages.slice(messages.findLastIndex(({ role }) => role === 'user'))
  const last = turn.findLast(({ role }) => role === 'tool')
  if (!last) return { outcome: 'unknown', evidence: '' }
  const failed = last.failed || /exited with code [1-9]/.test(last.content)
  return { outcome: failed ? 'failure' : 'success', evidence: last.content.slice(0, 300) }
}

function finalize(session, { outcome, evidence }) {
  const [turn] = sql('DELETE FROM open_turns WHERE session = ? RETURNING *', session)
  if (!turn) return
  const [record, candidate] = [randomUUID(), randomUUID()]
  sql('INSERT INTO experience_input_records VALUES (?, ?, ?)', record, turn.task, outcome)
  for (const id of JSON.parse(turn.injected)) feedBack(id, outcome, evidence)
  if (outcome === 'unknown') return
  sql(
    'INSERT INTO experience_candidates (id, source_record_id, task, node_type, compact_hint) VALUES (?, ?, ?, ?, ?)',
    candidate, record, turn.task, outcome === 'success' ? 'strategy' : 'warning', `Last time: ${evidence.trim()}`,
  )
  sql('INSERT INTO distillation_jobs (candidate_id) VALUES (?)', candidate)
}

export function createEngine({ settings, log }) {
  return {
    tools: [
      {
        name: 'lessonbook_list',
        description: 'Lists the lessons that earlier tasks have taught.',
        parameters: { type: 'object', properties: {} },
        run: listing,
      },
    ],
    onPrompt({ prompt, session }) {
      const task = prompt.replace(/^\[[^\]]*\] /, '') // a host may put the time in front
      const nodes = adviceFor(task)
      sql('INSERT OR REPLACE INTO open_turns VALUES (?, ?, ?)', session, task, JSON.stringify(nodes.map(({ id }) => id)))
      return nodes.length ? ['Lessons from earlier tasks:', ...nodes.map(node => `- ${node.compact_hint}`)].join('\n') : ''
    },
    onTurnEnd({ session, messages }) {
      transaction(() => finalize(session, outcomeOf(messages)))
      drain(settings).catch(error => log(`lessonbook: ${error}`)) // the turn does not wait for the distiller
    },
  }
}
