import { createUserMessage } from '@deepseek-ai/dsh-llm'
import { createEngine } from '../engine/engine.mjs'

export const name = '@ID@'
export const inject = ['tools', 'dshHomePath']

const textOf = blocks => blocks.flatMap(block => (block.type === 'text' ? [block.text] : [])).join('\n')
const fromUser = message => message.source.kind === 'user'

// Tool results, the harness's own notes and injected text all have the role "user".
function transcript(session) {
  return session.deriveMessages().flatMap(message => {
    const results = message.content.filter(block => block.type === 'tool-result')
    if (results.length) {
      return results.map(result => ({ role: 'tool', content: textOf(result.content), failed: Boolean(result.isError) }))
    }
    const content = textOf(message.content)
    return content && (message.role === 'assistant' || fromUser(message)) ? [{ role: message.role, content }] : []
  })
}

export function apply(ctx, settings) {
  const log = line => ctx.logger.warn('%s', line)
  const engine = createEngine({ host: 'deepseek', dataDir: ctx.dshHomePath(), settings: settings ?? {}, log })

  for (const { name, description, parameters, run } of engine.tools) {
    ctx.tools.register({
      name,
      description,
      parameters,
      output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
      execute: async (args, { agent }) => run(args, { session: agent?.id }),
    })
  }

  if (engine.onPrompt) {
    ctx.on('agent/pre-step', async ({ agent, messages }, next) => {
      const decision = await next()
      const prompt = textOf(messages.filter(fromUser).flatMap(message => message.content))
      const text = decision.kind === 'enter' && prompt && (await engine.onPrompt({ prompt, session: agent.id }))
      if (!text) return decision
      const added = createUserMessage({ content: [{ type: 'text', text }], source: { kind: 'plugin', plugin: name } })
      return { ...decision, messages: [...decision.messages, added] }
    })
  }

  if (engine.onTurnEnd) {
    ctx.on('agent/turn-stopping', async ({ agent }) => {
      await engine.onTurnEnd({ session: agent.id, messages: transcript(agent.session) })
    })
  }
}
