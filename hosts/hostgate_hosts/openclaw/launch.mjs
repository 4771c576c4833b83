// node launch.mjs OPENCLAW_MJS ARGUMENT...
// OpenClaw's chunks import each other tens of thousands of times, and each time Node parses a very large package.json
// to learn that the chunk is a module. This answers for those imports alone. A plugin's own are left to Node.
import { registerHooks } from 'node:module'
import { pathToFileURL } from 'node:url'

process.argv.splice(1, 1)
const main = pathToFileURL(process.argv[1])
const dist = new URL('dist/', main).href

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
await import(main)
