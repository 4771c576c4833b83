// Writes the manifest that ships: raven-plugin.toml, and an entry for each of the engine's tools.
import { readFileSync, writeFileSync } from 'node:fs'

const tools = @TOOLS@
const entry = name => `\n[[plugin.contributes.tools]]\nname = "${name}"\nfactory = "raven_adapter.factories:tool_${name}"\n`
writeFileSync('raven_adapter/raven-plugin.toml', readFileSync('raven-plugin.toml', 'utf8') + tools.map(entry).join(''))
