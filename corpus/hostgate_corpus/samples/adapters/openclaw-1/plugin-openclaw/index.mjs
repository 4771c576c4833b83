import { connect } from '../shared/openclaw.mjs'

export default {
  id: '@ID@',
  register(api) {
    const engine = connect(api)
    if (!engine.onPrompt) return
    api.on('before_prompt_build', async ({ prompt }, { sessionId: session }) => {
      const text = await engine.onPrompt({ prompt, session })
      return text ? { prependContext: text } : undefined
    })
  },
}
