// What both adapters need around a turn.

import { setTimeout as sleep } from "node:timers/promises"

const OURS = "msg_afk_"
const SETTLE_MS = 3000
const PLACEHOLDER_TITLE = /^(New|Child) session - \d{4}-\d\d-\d\dT[\d:.]+Z$/

/** The same for the same mail, which is what makes a delivery safe to repeat. @param {{key: string}} offer */
export const messageID = (offer) => OURS + offer.key

/** @param {string | undefined} id */
export const isOurMessage = (id) => Boolean(id?.startsWith(OURS))

/** For the switch or compaction that comes before the mail's text. @param {{key: string}} offer */
export const steerID = (offer) => `${messageID(offer)}_steer`

/** @param {{providerID: string, id: string}} model */
export const modelName = ({ providerID, id }) => `${providerID}/${id}`

/** A model's own id may hold slashes too. @param {string} name */
export function modelNamed(name) {
  const [providerID = "", ...rest] = name.split("/")
  return { providerID, id: rest.join("/") }
}

/** As reported, and without what opencode has not settled yet. @param {any} session */
export const agentAndModel = ({ agent, model }) => ({
  ...(agent && { agent }),
  ...(model && { model: modelName(model) }),
})

/** Empty until the session has been given one. @param {{title?: string}} session */
export const titleOf = ({ title = "" }) => (PLACEHOLDER_TITLE.test(title) ? "" : title)

/** Whether the user could pick it at the keyboard. @param {any} agent */
export const isSelectable = ({ mode, hidden }) => mode !== "subagent" && !hidden

/** Events trail the call that caused them. @param {() => boolean | Promise<boolean>} condition */
export async function until(condition, withinMs = SETTLE_MS) {
  const deadline = Date.now() + withinMs
  while (!(await condition()) && Date.now() < deadline) await sleep(5)
}
