// What both adapters need around a turn.

import { setTimeout as sleep } from "node:timers/promises"

const OURS = "msg_afk_"
const SETTLE_MS = 3000

/** The same for the same mail, which is what makes a delivery safe to repeat. @param {{key: string}} offer */
export const messageID = (offer) => OURS + offer.key

/** @param {string | undefined} id */
export const isOurMessage = (id) => Boolean(id?.startsWith(OURS))

/** Events trail the call that caused them. @param {() => boolean} condition */
export async function until(condition) {
  const deadline = Date.now() + SETTLE_MS
  while (!condition() && Date.now() < deadline) await sleep(5)
}
