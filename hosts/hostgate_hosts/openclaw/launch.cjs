// The launcher of Node hosts, with answers from memory to what OpenClaw keeps asking about its own files.
// No run changes those. A plugin's files are left to Node.
const fs = require('node:fs')
const { registerHooks } = require('node:module')
const { fileURLToPath, pathToFileURL } = require('node:url')

const main = pathToFileURL(process.argv[3])
const dist = new URL('dist/', main).href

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
const [root, own] = [fileURLToPath(new URL('.', main)), fileURLToPath(dist)]
const isOwn = path =>
  typeof path === 'string' && !path.includes('/..') && (`${path}/` === root || `${path}/`.startsWith(own))
fs.realpathSync = Object.assign((path, options) => {
  if (options || !isOwn(path)) return realpathSync(path, options)
  if (!resolved.has(path)) resolved.set(path, realpathSync(path))
  return resolved.get(path)
}, realpathSync)

require('../node_hosts/launch.cjs')
