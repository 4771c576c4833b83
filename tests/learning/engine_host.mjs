// A fake host for the sample's engine: each line of stdin is one event, and each line of stdout its answer.
import { createInterface } from 'node:readline'

const [folder, settings] = process.argv.slice(2)
const { createEngine } = await import(`${folder}/engine.mjs`)
const { listing } = await import(`${folder}/advice.mjs`)
const { drain } = await import(`${folder}/distil.mjs`)
const engine = createEngine({ settings: JSON.parse(settings), log: console.error })
const events = { ...engine, inspect: listing, drain: () => drain(JSON.parse(settings)) }

for await (const line of createInterface({ input: process.stdin })) {
  const { event, ...input } = JSON.parse(line)
  console.log(JSON.stringify((await events[event](input)) ?? ''))
}
