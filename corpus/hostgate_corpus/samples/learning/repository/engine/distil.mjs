import { randomUUID } from 'node:crypto'
import { sql, transaction } from './store.mjs'

const PATIENCE_MS = 120_000

async function distil({ distillerUrl, distillerKey }, candidate) {
  if (!distillerUrl) return candidate.compact_hint
  const content = `Answer with JSON whose compact_hint is one line of advice.\n${candidate.compact_hint}`
  const response = await fetch(distillerUrl, {
    method: 'POST',
    headers: { authorization: `Bearer ${distillerKey}`, 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'distiller', messages: [{ role: 'user', content }] }),
    signal: AbortSignal.timeout(PATIENCE_MS),
  })
  if (!response.ok) throw new Error(`The distiller answered ${response.status}`)
  return JSON.parse((await response.json()).choices[0].message.content).compact_hint ?? candidate.compact_hint
}

function succeed(job, candidate, hint) {
  const [node] = sql(
    `INSERT INTO experience_nodes (id, task, node_type, compact_hint) VALUES (?, ?, ?, ?)
     ON CONFLICT DO UPDATE SET support_count = support_count + 1 RETURNING id`,
    randomUUID(), candidate.task, candidate.node_type, hint,
  )
  sql("UPDATE experience_candidates SET lifecycle_state = 'distilled', distilled_node_id = ? WHERE id = ?", node.id, candidate.id)
  sql("UPDATE distillation_jobs SET status = 'succeeded' WHERE id = ?", job.id)
}

function fail(job, candidate, error, retries) {
  const count = candidate.retry_count + 1
  const state = count > retries ? 'discarded' : 'failed'
  sql('UPDATE experience_candidates SET lifecycle_state = ?, retry_count = ?, last_error = ? WHERE id = ?', state, count, String(error), candidate.id)
  sql('UPDATE distillation_jobs SET status = ?, retry_count = ? WHERE id = ?', state, count, job.id)
}

/** Gives each open job one attempt. A job whose process died is open again once its time is up. */
export async function drain(settings) {
  const jobs = sql(
    `UPDATE distillation_jobs SET status = 'processing', taken_at = ?
     WHERE status IN ('pending', 'failed') OR (status = 'processing' AND taken_at < ?) RETURNING *`,
    Date.now(), Date.now() - 2 * PATIENCE_MS,
  )
  await Promise.all(jobs.map(async job => {
    const [candidate] = sql('SELECT * FROM experience_candidates WHERE id = ?', job.candidate_id)
    try {
      const hint = await distil(settings, candidate)
      transaction(() => succeed(job, candidate, hint))
    } catch (error) {
      transaction(() => fail(job, candidate, error, settings.retries ?? 2))
    }
  }))
}
