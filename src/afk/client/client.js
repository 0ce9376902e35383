// One loaded plugin: reports its sessions, carries out deliveries and passes tool calls on.

import { randomUUID } from "node:crypto"
import { setTimeout as sleep } from "node:timers/promises"
import { Link, reason } from "./link.js"
import { Mirror } from "./mirror.js"
import { until } from "./turns.js"
import { post } from "./wire.js"

/** @import { Host, Offer } from "./types.js" */

const FIRST_CONTACT_MS = 1500
const LAST_REPORT_MS = 1000

export class Client {
  #id = randomUUID()
  #host
  #link
  #notice = ""
  #firstContact
  /** @type {Promise<unknown>} */
  #work = Promise.resolve()
  /** Deliveries that are done but perhaps not acked. @type {Set<string>} */
  #unacked = new Set()

  /** @param {Host} host @param {string[]} command */
  constructor(host, command) {
    this.#host = host
    this.#link = new Link(command)
    this.mirror = new Mirror(host, async (sessions) => {
      // While there is no link this is dropped: the next connect reports everything.
      if (!this.#link.connected) return
      await post("/report", { instanceId: this.#id, version: await host.version(), sessions })
    })
    const contact = Promise.withResolvers()
    this.#firstContact = Promise.race([contact.promise, sleep(FIRST_CONTACT_MS, 0, { ref: false })])
    const { directory, storage } = host
    const path = `/events?${new URLSearchParams({ instanceId: this.#id, directory, storage })}`
    setTimeout(() =>
      this.#link.listen(path, (name, data) => {
        this.#handle(name, data)
        if (name !== "connected") contact.resolve(undefined)
      }),
    )
  }

  /** @param {string} name @param {any} data */
  #handle(name, data) {
    if (name === "connected") this.mirror.flush(true)
    else if (name === "mode") this.#notice = data.notice
    else if (name === "stopped") this.#notice = ""
    else if (name === "trouble") this.#host.toast(data, false).catch(() => {})
    else if (name === "delivery") this.#inTurn(() => this.#deliver(data))
  }

  /** One job at a time, so that replies keep their order. @param {() => Promise<unknown>} job */
  #inTurn(job) {
    // The daemon offers again whatever was not acked.
    this.#work = this.#work.then(job).catch(() => {})
  }

  /** @param {Offer} offer */
  async #deliver(offer) {
    const claim = { uid: offer.uid, sessionID: offer.sessionID, instanceId: this.#id }
    if (!(await post("/claim", claim)).claimed) return
    const outcome = await this.#carryOut(offer).catch((error) => ({
      reason: "failed",
      detail: reason(error),
    }))
    await post("reason" in outcome ? "/decline" : "/ack", { ...claim, ...outcome })
    this.#unacked.delete(offer.key)
  }

  /** @param {Offer} offer @returns {Promise<object>} the rest of an ack or, with a reason, a decline */
  async #carryOut(offer) {
    const host = this.#host
    if (this.#unacked.has(offer.key)) return {}
    if (offer.answer) {
      const open = this.mirror.isAsking(offer.answer.sessionID, offer.answer.promptId)
      if (!(open && (await host.answer(offer.answer, offer.texts.join("\n\n")))))
        return { reason: "stale" }
    } else {
      const directory = offer.directory || (await host.describe(offer.sessionID))?.directory
      if (!directory) return { reason: "missing" }
      if (directory !== host.directory) return { reason: "elsewhere", directory }
      if (offer.command === "new") {
        const id = await host.create(offer)
        await this.#inject(id, offer)
        return { created: await this.mirror.described(id) }
      }
      if (offer.command === "stop" || offer.interrupt) {
        await host.abort(offer.sessionID)
        await until(() => !this.mirror.isBusy(offer.sessionID))
      }
      if (!offer.command) await this.#inject(offer.sessionID, offer)
    }
    this.#unacked.add(offer.key)
    return {}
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
    this.#inTurn(() => this.#host.wake(sessionID))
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
      await this.mirror.flush()
      const known = await this.mirror.described(sessionID)
      const call = {
        instanceId: this.#id,
        name,
        arguments: args,
        session: known.directory ? known : null,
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
    await Promise.race([this.mirror.flush(), sleep(LAST_REPORT_MS, 0, { ref: false })])
  }

  async close() {
    this.mirror.close()
    await this.sendLastReport()
    this.#link.close()
  }
}
