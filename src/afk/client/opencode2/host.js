// What afk does in opencode 2.

import { basename } from "node:path"
import { pathToFileURL } from "node:url"
import { toastOf } from "../toast.js"
import {
  agentAndModel,
  isSelectable,
  messageID,
  modelName,
  modelNamed,
  steerID,
  titleOf,
  until,
} from "../turns.js"
import { textAndFrame } from "./frames.js"
import { noteReturned } from "./returned.js"

/** @import { Mirror } from "../mirror.js" */
/** @import { Answer, Host, Offer } from "../types.js" */

/** @implements {Host} */
export class Opencode2 {
  storage = "opencode-2"
  /** Prompts in a session's inbox that no turn has taken up, by id. @type {Map<string, {prompt: any, body: string}>} */
  undelivered = new Map()
  /** Ends an open question, by its form's id. @type {Map<string, (answers: string[][], text: string) => void>} */
  questions = new Map()
  /** Carries toasts to the TUI plugin. @type {any} */
  rpc
  #mirror

  /** @param {any} context @param {() => Mirror} mirror */
  constructor(context, mirror) {
    this.context = context
    /** @type {string} */
    this.directory = context.location.directory
    this.#mirror = mirror
  }

  async version() {
    return `opencode ${this.context.app.version}`
  }

  /** @param {string} sessionID */
  async describe(sessionID) {
    try {
      const session = await this.context.session.get({ sessionID })
      const { location, parentID } = session
      return {
        directory: location.directory,
        title: titleOf(session),
        parentID,
        ...agentAndModel(session),
      }
    } catch (error) {
      if (/** @type {any} */ (error)._tag === "Session.NotFoundError") return undefined
      throw error
    }
  }

  async choices() {
    /** @type {[{data: any[]}, {data: any[]}]} */
    const [agents, models] = await Promise.all([
      this.context.agent.list(),
      this.context.model.list(),
    ])
    return {
      agents: agents.data.filter(isSelectable).map(({ id }) => id),
      models: models.data.filter(({ enabled }) => enabled).map(modelName),
    }
  }

  /** A turn in its last step would take one more for a new agent. @param {Offer} offer */
  canSteer({ sessionID, steer, texts }) {
    return !steer?.agent || texts.length > 0 || !this.#mirror().mayBeInLastStep(sessionID)
  }

  /** @param {string} sessionID @param {Offer} offer */
  async steer(sessionID, offer) {
    const { agent, model, compact } = offer.steer ?? {}
    const { session } = this.context
    if (agent) await session.switchAgent({ sessionID, agent })
    if (model) await session.switchModel({ sessionID, model: modelNamed(model) })
    if (compact) await this.#compact(sessionID, steerID(offer))
  }

  /** @param {string} sessionID @param {string} id */
  async #compact(sessionID, id) {
    const mirror = this.#mirror()
    const { since } = mirror.get(sessionID)
    try {
      await this.context.session.compact({ sessionID, id })
    } catch (error) {
      if (/** @type {any} */ (error)._tag === "Session.CompactionConflictError") return // done before
      throw error
    }
    // Or `inject` would take the session for idle, and wait for it to read the text.
    await until(() => mirror.isBusy(sessionID) || mirror.get(sessionID).since !== since)
  }

  /** @param {string} sessionID @param {Offer} offer */
  async inject(sessionID, offer) {
    const id = messageID(offer)
    // Prompting again with the same id stores nothing, but would look like a turn.
    const messages = await this.context.session.context({ sessionID })
    if (messages.some((/** @type {any} */ message) => message.id === id)) return
    const files = (offer.images ?? []).map(({ path }) => ({
      uri: pathToFileURL(path).href,
      name: basename(path),
    }))
    const prompt = { sessionID, id, ...textAndFrame(offer), files }
    const wasBusy = this.#mirror().isBusy(sessionID)
    this.undelivered.set(id, { prompt, body: offer.body })
    await this.context.session.prompt(prompt).catch((/** @type {unknown} */ error) => {
      this.undelivered.delete(id)
      throw error
    })
    // After a crash nothing takes a prompt out of the inbox, so the ack waits for that.
    if (!wasBusy) await until(() => !this.undelivered.has(id))
  }

  /** An abort leaves prompts in the inbox. @param {string} sessionID */
  async wake(sessionID) {
    for (const [id, { prompt }] of this.undelivered) {
      if (prompt.sessionID !== sessionID || this.#mirror().isBusy(sessionID)) continue
      this.undelivered.delete(id)
      await this.context.session.prompt(prompt)
    }
  }

  /** @param {string} sessionID */
  async takeUnread(sessionID) {
    const unread = [...this.undelivered].filter(([, { prompt }]) => prompt.sessionID === sessionID)
    const ids = unread.map(([id]) => id)
    for (const id of ids) this.undelivered.delete(id)
    await noteReturned(this.context.storage, sessionID, ids)
    return unread.map(([, { body }]) => body)
  }

  /** @param {Offer} offer */
  async create({ key, title }) {
    const location = { directory: this.directory }
    return (await this.context.session.create({ id: `ses_afk${key}`, title, location })).id
  }

  /** @param {Answer} answer @param {string} text */
  async answer({ sessionID, promptId: requestID, decision, answers }, text) {
    if (answers) {
      const end = this.questions.get(requestID)
      end?.(answers, text)
      return Boolean(end)
    }
    const open = await this.context.permission.list({ sessionID })
    if (!open.some((/** @type {any} */ asked) => asked.id === requestID)) return false
    await this.context.permission.reply({
      sessionID,
      requestID,
      decision,
      ...(text && { message: text }),
    })
    return true
  }

  /** A reject gives its text to every open permission, and the turn goes on. */
  endsTurn() {
    return false
  }

  /** @param {string} sessionID */
  async abort(sessionID) {
    await this.context.session.interrupt({ sessionID })
  }

  /** @param {string} message @param {boolean} well */
  async toast(message, well) {
    await this.rpc?.events.emit("toast", toastOf(message, well))
  }
}
