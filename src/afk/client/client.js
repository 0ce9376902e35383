// One loaded plugin: reports its sessions, carries out deliveries and passes tool calls on.

import { randomUUID } from "node:crypto"
import { setTimeout as sleep } from "node:timers/promises"
import { Link, reason } from "./link.js"
import { Mirror } from "./mirror.js"
import { cutReport } from "./sizes.js"
import { until } from "./turns.js"
import { post } from "./wire.js"

/** @import { Answer, Host, Offer } from "./types.js" */

const FIRST_CONTACT_MS = 1500
const LAST_REPORT_MS = 1000
const HOLD_MS = 30_000

export class Client {
  id = randomUUID()
  /** Hears every event of the link too. @type {(name: string, data: any) => void} */
  onEvent = () => {}
  #host
  #link
  #notice = ""
  #firstContact
  /** @type {Promise<unknown>} */
  #work = Promise.resolve()
  /** The end of each session's line of messages and switches. @type {Map<string, Promise<unknown>>} */
  #lines = new Map()
  /** Deliveries that are done but perhaps not acked, with their outcomes. @type {Map<string, object>} */
  #unacked = new Map()

  /** @param {Host} host @param {string[]} command */
  constructor(host, command) {
    this.#host = host
    this.#link = new Link(command)
    this.mirror = new Mirror(host, async (sessions, choices) => {
      // While there is no link this is dropped: the next connect reports everything.
      if (!this.#link.connected) return
      const version = await host.version()
      await post("/report", { instanceId: this.id, version, sessions, ...choices })
    })
    const contact = Promise.withResolvers()
    this.#firstContact = Promise.race([contact.promise, sleep(FIRST_CONTACT_MS, 0, { ref: false })])
    const { directory, storage } = host
    const path = `/events?${new URLSearchParams({ instanceId: this.id, directory, storage })}`
    setTimeout(() =>
      this.#link.listen(path, (name, data) => {
        this.#handle(name, data)
        if (name !== "connected") contact.resolve(undefined)
      }),
    )
  }

  /** @param {string} name @param {any} data */
  #handle(name, data) {
    this.onEvent(name, data)
    if (name === "connected") this.mirror.reporter.connected()
    else if (name === "mode") {
      this.#notice = data.notice
      this.mirror.reporter.outputReportMs = data.outputReportMs
    } else if (name === "stopped") this.#notice = ""
    else if (name === "trouble") this.#host.toast(data, false).catch(() => {})
    else if (name === "delivery") this.#lineUp(data)
  }

  /**
   * A switch may wait for its moment, and only its session's later messages wait with it. It is
   * not claimed until then, so a stop still cancels it.
   * @param {Offer} offer
   */
  #lineUp(offer) {
    const deliver = () => this.inTurn(() => this.#deliver(offer))
    if (offer.command && offer.command !== "steer") return void deliver()
    const isDue = () => !offer.steer || offer.interrupt || this.#host.canSteer(offer)
    const ahead = this.#lines.get(offer.sessionID) ?? Promise.resolve()
    this.#lines.set(offer.sessionID, ahead.then(() => until(isDue, HOLD_MS)).then(deliver))
  }

  /** One job at a time, so that replies keep their order. @param {() => Promise<unknown>} job */
  inTurn(job) {
    // The daemon offers again whatever was not acked.
    this.#work = this.#work.then(job).catch(() => {})
    return this.#work
  }

  /** @param {Offer} offer */
  async #deliver(offer) {
    const claim = { uid: offer.uid, sessionID: offer.sessionID, instanceId: this.id }
    if (!(await post("/claim", claim)).claimed) return
    const outcome =
      this.#unacked.get(offer.key) ??
      (await this.#carryOut(offer).catch((error) => ({ reason: "failed", detail: reason(error) })))
    const isDone = !("reason" in outcome)
    if (isDone) this.#unacked.set(offer.key, outcome)
    await post(isDone ? "/ack" : "/decline", { ...claim, ...outcome })
    this.#unacked.delete(offer.key)
  }

  /** @param {Offer} offer @returns {Promise<object>} the rest of an ack or, with a reason, a decline */
  async #carryOut(offer) {
    const host = this.#host
    if (offer.answer) return (await this.#answer(offer, offer.answer)) ? {} : { reason: "stale" }
    const directory = offer.directory || (await host.describe(offer.sessionID))?.directory
    if (!directory) return { reason: "missing" }
    if (directory !== host.directory) return { reason: "elsewhere", directory }
    if (offer.command === "new") {
      const id = await host.create(offer)
      await this.#inject(id, offer)
      return { created: cutReport(await this.mirror.described(id)) }
    }
    if (offer.command === "stop" || offer.interrupt) {
      await host.abort(offer.sessionID)
      await until(() => !this.mirror.isBusy(offer.sessionID))
    }
    if (offer.command === "stop") return { unread: await host.takeUnread(offer.sessionID) }
    if (offer.steer) await host.steer(offer.sessionID, offer)
    if (offer.texts.length) await this.#inject(offer.sessionID, offer)
    return {}
  }

  /** False if the prompt is no longer open. @param {Offer} offer @param {Answer} answer */
  async #answer(offer, answer) {
    if (!this.mirror.isAsking(answer.sessionID, answer.promptId)) return false
    const text = offer.texts.join("\n\n")
    const goesUnread = text && this.#host.endsTurn(answer)
    if (!goesUnread || offer.mayInject === false) return this.#host.answer(answer, text)
    // The text goes as a reply instead, which starts the next turn.
    await this.#inject(offer.sessionID, offer)
    await this.#host.answer(answer, "")
    return true
  }

  /** An image that opencode cannot decode fails the whole message. @param {string} id @param {Offer} offer */
  async #inject(id, offer) {
    try {
      await this.#host.inject(id, offer)
    } catch (error) {
      if (!offer.images?.length) throw error
      await this.#host.inject(id, { ...offer, images: [] })
    }
  }

  /** A reply that was stored during a turn may have missed it. @param {string} sessionID */
  wakeLater(sessionID) {
    this.inTurn(() => this.#host.wake(sessionID))
  }

  /** What the system prompt gains. Subagents cannot use the tools. @param {string} sessionID */
  async noticeFor(sessionID) {
    await this.#firstContact
    if (!this.#notice) return ""
    const session = await this.mirror.described(sessionID).catch(() => undefined)
    return session?.parentID ? "" : this.#notice
  }

  /** @param {string} name @param {unknown} args @param {string} sessionID @returns {Promise<string>} */
  async callTool(name, args, sessionID) {
    try {
      await this.#firstContact
      await this.mirror.reporter.flush()
      const known = await this.mirror.described(sessionID)
      const call = {
        instanceId: this.id,
        name,
        arguments: args,
        session: known.directory ? cutReport(known) : null,
      }
      return (await this.#link.call("/tool", call)).result
    } catch (error) {
      return `[ERROR] afk: ${reason(error)}`
    }
  }

  /** @param {string} mode */
  switchMode(mode) {
    return this.#link.switchMode(mode)
  }

  async sendLastReport() {
    await Promise.race([this.mirror.reporter.flush(), sleep(LAST_REPORT_MS, 0, { ref: false })])
  }

  async close() {
    this.mirror.close()
    await this.sendLastReport()
    this.#link.close()
  }
}
