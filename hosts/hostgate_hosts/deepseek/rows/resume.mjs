// The stock headless runner, handed a stored session where it asks for a new one.
import * as runner from '@deepseek-ai/dsh-headless'

export const inject = runner.inject

export function apply(ctx, { task, session }) {
  const agents = {
    create: ({ agentOptions, setup }) => ctx.agents.resume({ resumeSessionId: session, agentOptions, setup }),
  }
  runner.apply({ get: name => (name === 'agents' ? agents : ctx.get(name)) }, { task })
}
