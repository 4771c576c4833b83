const MODES = ['on_demand', 'auto']
const DEFAULT_MODE = 'on_demand'

export function pickMode(settings, log) {
  const asked = process.env.SKILLSEARCH_MODE || settings.mode || DEFAULT_MODE
  if (MODES.includes(asked)) return asked
  log(`skillsearch: unknown mode "${asked}", running ${DEFAULT_MODE}`)
  return DEFAULT_MODE
}
