import { mkdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS open_turns (session TEXT PRIMARY KEY, task TEXT, injected TEXT);
  CREATE TABLE IF NOT EXISTS experience_input_records (record_id TEXT PRIMARY KEY, task TEXT, outcome_signal TEXT);
  CREATE TABLE IF NOT EXISTS experience_candidates (
    id TEXT PRIMARY KEY, source_record_id TEXT, task TEXT, node_type TEXT, compact_hint TEXT,
    lifecycle_state TEXT DEFAULT 'pending', retry_count INTEGER DEFAULT 0, last_error TEXT, distilled_node_id TEXT);
  CREATE TABLE IF NOT EXISTS distillation_jobs (
    id INTEGER PRIMARY KEY, candidate_id TEXT, status TEXT DEFAULT 'pending', retry_count INTEGER DEFAULT 0,
    taken_at INTEGER);
  CREATE TABLE IF NOT EXISTS experience_nodes (
    id TEXT PRIMARY KEY, task TEXT, node_type TEXT, compact_hint TEXT, state TEXT DEFAULT 'active',
    support_count INTEGER DEFAULT 1, usage_count INTEGER DEFAULT 0, helped_count INTEGER DEFAULT 0,
    harmed_count INTEGER DEFAULT 0, UNIQUE (node_type, compact_hint));`

let database

/** Runs one statement and gives its rows. The file is opened on first use, as hosts also load a plugin to list it. */
export function sql(statement, ...values) {
  if (!database) {
    const folder = join(homedir(), '.lessonbook')
    mkdirSync(folder, { recursive: true })
    database = new DatabaseSync(join(folder, 'lessons.db'))
    database.exec(`PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL; ${SCHEMA}`)
  }
  return database.prepare(statement).all(...values)
}

export function transaction(work) {
  sql('BEGIN IMMEDIATE')
  try {
    work()
    sql('COMMIT')
  } catch (error) {
    sql('ROLLBACK')
    throw error
  }
}
