/** A function that calls the memory server. It gives null for what the server does not have. */
export const client = ({ apiUrl, apiKey, space }) => async (method, path, body) => {
  const answer = await fetch(`${apiUrl}${path}?${new URLSearchParams({ space_id: space })}`, {
    method,
    headers: { authorization: `Bearer ${apiKey}`, 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(8000),
  })
  if (answer.status === 404) return null
  if (!answer.ok) throw new Error(`threadkeep: ${method} ${path} got ${answer.status}`)
  return answer.json()
}
