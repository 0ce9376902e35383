// Replies that a stop has returned to the user. A plugin cannot take them out of a session's
// inbox, so they are left out of each call of the model instead, also after a restart.

import { isOurMessage } from "../turns.js"

/** @param {string} sessionID */
const keyOf = (sessionID) => `returned/${sessionID}`

/** @param {any} storage @param {string} sessionID @returns {Promise<string[]>} */
const returnedIn = async (storage, sessionID) => (await storage.get(keyOf(sessionID))) ?? []

/** @param {any} storage @param {string} sessionID @param {string[]} messageIDs */
export async function noteReturned(storage, sessionID, messageIDs) {
  if (!messageIDs.length) return
  await storage.set(keyOf(sessionID), [...(await returnedIn(storage, sessionID)), ...messageIDs])
}

/** @param {any} storage @param {{sessionID: string, messages: any[]}} call */
export async function leaveOutReturned(storage, call) {
  if (!call.messages.some(({ id }) => isOurMessage(id))) return
  const returned = await returnedIn(storage, call.sessionID)
  call.messages = call.messages.filter(({ id }) => !returned.includes(id))
}
