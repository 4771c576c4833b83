import { connect } from '../shared/openclaw.mjs'

export default {
  id: '@ID@',
  register(api) {
    const engine = connect(api)
    // The slot names this engine whatever the settings are, so it is registered even when it adds nothing.
    api.registerContextEngine('@ID@', () => ({
      info: {
        id: '@ID@',
        name: '@ID@',
        ownsCompaction: false,
        transcriptSemantics: {
          currentTurnFence: 'before-current-turn-entry-v1',
          turnAdvancementIdempotency: 'atomic-idempotent-v1',
        },
      },
      ingest: async () => ({ ingested: false }),
      compact: async () => ({ ok: true, compacted: false }),
      commitTurn: async () => ({ status: 'committed' }),
      async assemble({ messages, prompt, sessionId: session }) {
        const text = prompt && (await engine.onPrompt?.({ prompt, session }))
        const all = text ? [...messages, { role: 'user', content: text, timestamp: Date.now() }] : messages
        return { messages: all, estimatedTokens: Math.ceil(JSON.stringify(all).length / 4) }
      },
    }))
  },
}
