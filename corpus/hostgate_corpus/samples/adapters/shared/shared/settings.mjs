import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/** The plugin's settings on a host that keeps none for it. */
export function readSettings(dataDir) {
  const file = join(dataDir, '@ID@.json')
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {}
}
