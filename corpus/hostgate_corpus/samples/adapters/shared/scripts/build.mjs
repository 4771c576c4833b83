// node build.mjs OUT ENTRY...: gathers each entry and all that it imports into OUT, so that a package runs alone.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'

const [out, ...entries] = process.argv.slice(2)
const files = new Set(entries.map(entry => resolve(entry)))
mkdirSync(out, { recursive: true })
for (const file of files) {
  const flat = readFileSync(file, 'utf8').replace(/from '(\.[^']+)'/g, (_, path) => {
    files.add(resolve(dirname(file), path))
    return `from './${basename(path)}'`
  })
  writeFileSync(join(out, basename(file)), flat)
}
