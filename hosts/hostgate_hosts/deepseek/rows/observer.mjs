// Prints what `ctx.logger` is given, and reports the loader's rows when the turn begins.
import { writeFileSync } from 'node:fs'
import { Logger } from '@deepseek-ai/cordis'
import { scrubbedParentEnv } from '@deepseek-ai/dsh-subprocess'

const STATES = ['pending', 'loading', 'active', 'failed', 'disposed', 'unloading']
const DEBUG = 3

function describe({ options: { id, name }, disabled, fiber }) {
  const state = disabled ? 'disabled' : (STATES[fiber?.state] ?? 'missing')
  if (name !== '@deepseek-ai/dsh-mcp-client' || state !== 'active') return { id, name, state }
  const { serverName, command, args, env, cwd } = fiber.config
  return { id, name, state, mcp: { serverName, command, args, env: { ...scrubbedParentEnv(), ...env }, cwd } }
}

function text(exporter, message) {
  try {
    return Logger.format(exporter, message)
  } catch {
    return message.args // a value that JSON cannot hold must not throw in the plugin that logged it
  }
}

export function apply(ctx, { report }) {
  const exporter = {
    levels: { default: DEBUG },
    maxLength: Infinity,
    export: message => console.error('[%s] %s:', message.type, message.name, text(exporter, message)),
  }
  // `ctx.logger.exporter` would end with this row, before plugins have logged their own shutdown.
  ctx.logger.exporters.set('hostgate', exporter)

  let reported = false
  ctx.on('agent/inbox/inserted', ({ agent, message }) => {
    if (reported || message.source?.kind !== 'user') return
    reported = true
    const entries = [...ctx.get('loader').entries()].map(describe)
    writeFileSync(report, JSON.stringify({ session: agent.id, entries }))
  })
  ctx.provide('hostgateObserver', {})
}
