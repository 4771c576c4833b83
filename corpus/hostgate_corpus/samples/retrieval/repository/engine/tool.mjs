export const searchTool = answer => ({
  name: 'skill_search',
  description:
    'Searches the skill library for how to do a task. The library also holds internal procedures, ' +
    'templates and conventions, so search it before you answer that you do not know "our" way of doing something.',
  parameters: { type: 'object', properties: { query: { type: 'string' } }, required: ['query'] },
  run: ({ query }) => answer(query),
})
