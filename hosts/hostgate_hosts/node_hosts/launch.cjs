// node FLAG... launch.cjs CACHE SCRIPT ARGUMENT...
// Runs SCRIPT with a compile cache that holds the functions which a turn calls, and which no child process inherits.
// Node stores a module before it has run, when none of its functions is compiled. So the first run goes without the
// cache, and as it ends has its modules compiled again: V8 then hands back those that it holds, functions and all.
const { existsSync, writeFileSync } = require('node:fs')
const Module = require('node:module')
const { cachedDataVersionTag } = require('node:v8')

const ALL = 'file:///all.mjs'

process.execArgv.length = 0 // a Worker refuses V8's flags, and plugins hand these on
const [, cache] = process.argv.splice(1, 2)
const filled = `${cache}/filled-${cachedDataVersionTag()}`
const { enableCompileCache } = Module

function store(sources) {
  // An import that does not exist keeps them all from running, and a type of its own makes each new to Node.
  const imports = [...sources.keys()].map(url => `import ${JSON.stringify(url)}`)
  sources.set(ALL, [...imports, "import { absent } from 'node:os'"].join('\n'))
  const hooks = Module.registerHooks({
    resolve: url => ({
      ...(sources.has(url) ? { url, importAttributes: { type: 'again' } } : { url: 'node:os', importAttributes: {} }),
      shortCircuit: true,
    }),
    load: (url, context, next) =>
      sources.has(url) ? { format: 'module', source: sources.get(url), shortCircuit: true } : next(url, context),
  })
  enableCompileCache(cache)
  try {
    require(ALL)
  } catch {
    Module.flushCompileCache()
    if (Module.getCompileCacheDir()) writeFileSync(filled, '')
  } finally {
    hooks.deregister()
  }
}

if (existsSync(filled)) {
  enableCompileCache(cache)
} else {
  Module.enableCompileCache = () => ({ status: Module.constants.compileCacheStatus.DISABLED }) // hosts call it too
  Module.syncBuiltinESMExports()
  const sources = new Map()
  Module.registerHooks({
    load(url, context, next) {
      const loaded = next(url, context)
      if (loaded.format === 'module') sources.set(url, loaded.source)
      return loaded
    },
  })
  process.on('exit', code => code || store(sources))
}
Module.runMain()
