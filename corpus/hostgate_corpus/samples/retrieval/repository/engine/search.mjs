import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

const TIMEOUT_MS = 2000
const COMMON = new Set(['and', 'for', 'from', 'how', 'into', 'only', 'our', 'such', 'the', 'this', 'what', 'with'])

function words(text) {
  const found = text.toLowerCase().match(/[a-z]{3,}/g) ?? []
  return new Set(found.filter(word => !COMMON.has(word)).map(word => word.replace(/(ing|ed|s)$/, '')))
}

function parse(text, source) {
  const [, head, body] = text.match(/^---\n([^]*?)\n---\n([^]*)$/)
  const field = name => head.match(new RegExp(`^${name}: (.*)$`, 'm'))[1]
  return { name: field('name'), description: field('description'), body: body.trim(), source }
}

function local(folder) {
  return readdirSync(folder).map(name => parse(readFileSync(join(folder, name, 'SKILL.md'), 'utf8'), 'local'))
}

async function catalogue(query, { name, endpoint, headers }) {
  const get = async path => {
    const signal = AbortSignal.timeout(TIMEOUT_MS)
    return (await (await fetch(`${endpoint}/openapi/v1/skills${path}`, { headers, signal })).json()).result
  }
  const { items } = await get(`?q=${encodeURIComponent(query)}&limit=2`)
  return Promise.all(items.map(async item => parse((await get(`/${item.id}`)).skill_md, name)))
}

export async function search(query, settings, log) {
  const sources = [
    { name: 'hub', endpoint: settings.hubEndpoint, headers: { authorization: `Bearer ${settings.hubApiKey}` } },
    { name: 'mirror', endpoint: settings.mirrorEndpoint },
  ].filter(source => source.endpoint)
  const remote = await Promise.all(
    sources.map(source =>
      catalogue(query, source).catch(error => {
        log(`skillsearch: source ${source.name} failed: ${error.cause ?? error}`)
        return []
      }),
    ),
  )
  const wanted = words(query)
  const score = skill => [...words(`${skill.name} ${skill.description}`)].filter(word => wanted.has(word)).length
  return [...(settings.skillsDir ? local(settings.skillsDir) : []), ...remote.flat()]
    .filter(skill => score(skill) >= 2)
    .sort((one, other) => score(other) - score(one))
    .slice(0, settings.topK ?? 2)
}
