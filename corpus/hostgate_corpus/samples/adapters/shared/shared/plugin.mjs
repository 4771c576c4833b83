// The engine for hosts that run a plugin as a hook command and an MCP server. Neither has a host log to write to.
import { appendFileSync, mkdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { createEngine } from '../engine/engine.mjs'
import { readSettings } from './settings.mjs'

export const [host] = process.argv.slice(2)

function codexData() {
  // Codex tells its hooks where the data is, but not its MCP servers. They run in plugins/cache/MARKET/PLUGIN/VERSION.
  return join('../../../../data', `@ID@-${basename(join(process.cwd(), '../..'))}`)
}

const dataDir = process.env[host === 'workbuddy' ? 'CODEBUDDY_PLUGIN_DATA' : 'CLAUDE_PLUGIN_DATA'] ?? codexData()
mkdirSync(dataDir, { recursive: true })

export const log = line => appendFileSync(join(dataDir, '@ID@.log'), `${line}\n`)
export const engine = createEngine({ host, dataDir, settings: readSettings(dataDir), log })
