import { pickMode } from './mode.mjs'
import { search } from './search.mjs'
import { searchTool } from './tool.mjs'

const SETTINGS = ['mode', 'skillsDir', 'hubEndpoint', 'hubApiKey', 'mirrorEndpoint', 'topK']

function block(skills) {
  if (!skills.length) return ''
  return ['# Skills', ...skills.map(skill => `### Skill: ${skill.name}  [${skill.source}]\n${skill.body}`)].join('\n\n')
}

export function createEngine({ settings, log }) {
  for (const key of Object.keys(settings)) {
    if (!SETTINGS.includes(key)) throw new Error(`skillsearch: unknown setting "${key}"`)
  }
  const onPrompt = async ({ prompt }) => block(await search(prompt, settings, log))
  const tool = searchTool(async query => (await onPrompt({ prompt: query })) || 'No skill matches. Proceed without one.')
  return pickMode(settings, log) === 'auto' ? { tools: [], onPrompt } : { tools: [tool] }
}
