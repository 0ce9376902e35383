// opencode 2 gives a plugin no call to answer a form, so the question tool is wrapped: whichever
// comes first, the form's answer or the mail's, is its result.

/**
 * @param {any} tool
 * @param {Map<string, (answers: string[][], text: string) => void>} running by session and call
 */
export function makeAnswerable(tool, running) {
  const execute = tool.execute
  tool.execute = (/** @type {unknown} */ input, /** @type {any} */ call) => {
    const key = callKey(call.sessionID, call.id)
    const withdraw = new AbortController()
    const byMail = new Promise((resolve) => {
      running.set(key, (answers, content) => {
        resolve({ output: { answers }, metadata: { answers }, content })
        withdraw.abort()
      })
    })
    const byForm = execute(input, {
      ...call,
      signal: AbortSignal.any([call.signal, withdraw.signal]),
    })
    return Promise.race([byMail, byForm]).finally(() => running.delete(key))
  }
}

/** Providers reuse call ids across sessions. @param {string} sessionID @param {string} callID */
export const callKey = (sessionID, callID) => `${sessionID} ${callID}`
