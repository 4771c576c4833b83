// Reports the modules that OpenCode's runtime has evaluated. `config` runs once every plugin has been initialised.
import { writeFileSync } from 'node:fs'

export default {
  id: 'hostgate-observer',
  server: async (_input, { report }) => ({
    config() {
      const files = Object.keys(require.cache).filter(file => !file.startsWith('/$bunfs/'))
      const exported = file => {
        const exports = require.cache[file]?.exports
        return typeof exports === 'function' || Object.keys(exports ?? {}).length > 0
      }
      writeFileSync(report, JSON.stringify(Object.fromEntries(files.map(file => [file, exported(file)]))))
    },
  }),
}
