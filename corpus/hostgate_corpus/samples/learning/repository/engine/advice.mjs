import { sql } from './store.mjs'

const MOST_HINTS = 3
const HARMS_TO_RETIRE = 3

const words = text => new Set(text.toLowerCase().match(/[a-z]{3,}/g))

/** The share of the words of a node's task that a text has too. */
function overlap(node, text) {
  const own = words(node.task)
  return own.intersection(words(text)).size / own.size
}

const usable = () => sql("SELECT * FROM experience_nodes WHERE state != 'retired'")

export const adviceFor = task => usable().filter(node => overlap(node, task) >= 0.6).slice(0, MOST_HINTS)

export const listing = () => usable().map(node => `${node.id} ${node.state} ${node.compact_hint}`).join('\n') || 'No lessons.'

function stateOf({ helped_count: helped, harmed_count: harmed }) {
  if (harmed >= HARMS_TO_RETIRE && !helped) return 'retired'
  return harmed > helped ? 'cooling' : 'active'
}

/** Credits or blames a node that was injected. A failure that has nothing to do with it is not its fault. */
export function feedBack(id, outcome, evidence) {
  const [node] = sql('SELECT * FROM experience_nodes WHERE id = ?', id)
  node.usage_count += 1
  if (outcome === 'success') node.helped_count += 1
  if (outcome === 'failure' && overlap(node, evidence) >= 0.1) node.harmed_count += 1
  sql(
    'UPDATE experience_nodes SET usage_count = ?, helped_count = ?, harmed_count = ?, state = ? WHERE id = ?',
    node.usage_count, node.helped_count, node.harmed_count, stateOf(node), id,
  )
}
