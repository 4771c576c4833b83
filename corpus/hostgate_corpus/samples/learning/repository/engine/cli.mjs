// doctor HOST FOLDER | repair FOLDER | inspect. FOLDER is the installed copy, and this file's package the original.
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { listing } from './advice.mjs'

const original = dirname(import.meta.dirname)
const names = readdirSync(original, { recursive: true })
const read = (...path) => (existsSync(join(...path)) ? readFileSync(join(...path), 'utf8') : '')
const settings = path => JSON.parse(read(homedir(), path) || '{}')

const ENABLED = {
  openclaw: () => settings('.openclaw/openclaw.json').plugins?.entries?.['@ID@']?.enabled === true,
  'claude-code': () => settings('.claude/settings.json').enabledPlugins?.['@ID@@sample'] === true,
  codex: () => /\[plugins\."@ID@@sample"\]\s+enabled = true/.test(read(homedir(), '.codex/config.toml')),
}

const commands = {
  doctor(host, folder) {
    const files = names.filter(name => statSync(join(original, name)).isFile())
    const drifted = files.filter(name => read(original, name) !== read(folder, name))
    console.table([{ host, installed: existsSync(folder), host_enabled: ENABLED[host](), install_drift: drifted.length > 0 }])
    if (drifted.length) console.log(`These files differ, and need a repair: ${drifted.join(', ')}`)
  },
  repair(folder) {
    cpSync(original, folder, { recursive: true })
    for (const path of ['.', ...names].map(name => join(folder, name))) chmodSync(path, statSync(path).isFile() ? 0o644 : 0o755)
    console.log(`Repaired ${folder}. Restart the host.`)
  },
  inspect: () => console.log(listing()),
}

const [command, ...rest] = process.argv.slice(2)
commands[command](...rest)
