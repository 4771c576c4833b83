// node FLAG... launch.mjs OPENCLAW_MJS ARGUMENT...
// Answers from memory what OpenClaw keeps asking about its own files, which no run changes. A plugin's are left to Node.
import fs from 'node:fs'
import { registerHooks } from 'node:module'
import { fileURLToPath, pathToFileURL } from 'node:url'

process.execArgv.length = 0 // a Worker refuses V8's flags, and plugins hand these on
process.argv.splice(1, 1)
const main = pathToFileURL(process.argv[1])
const dist = new URL('dist/', main).href
const root = fileURLToPath(new URL('.', main))

// Its chunks import each other tens of thousands of times, and each time Node would parse a very large package.json.
registerHooks({
  resolve(specifier, context, next) {
    const [, up, chunk] = /^(\.\/|(?:\.\.\/)+)([\w.-]+\.js)$/.exec(specifier) ?? []
    const parent = context.parentURL
    if (chunk && parent?.startsWith(dist) && new URL(up, parent).href === dist) {
      return { url: dist + chunk, format: 'module', shortCircuit: true }
    }
    return next(specifier, context)
  },
})

// Each reading of the settings resolves the path of every bundled plugin again.
const { realpathSync } = fs
const resolved = new Map()
fs.realpathSync = Object.assign((path, options) => {
  if (options || typeof path !== 'string' || !`${path}/`.startsWith(root) || path.includes('/../')) {
    return realpathSync(path, options)
  }
  if (!resolved.has(path)) resolved.set(path, realpathSync(path))
  return resolved.get(path)
}, realpathSync)

await import(main)
