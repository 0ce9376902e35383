// When and how the daemon is told of changed sessions. One session's failure holds up no other.

import { setTimeout as sleep } from "node:timers/promises"
import { batches, cutReport } from "./sizes.js"
import { Refused } from "./wire.js"

/** @import { Choices, SessionReport } from "./types.js" */

const RETRY_MS = 1000
const DESCRIBE_MS = 2000

export class Reporter {
  /** The daemon sets it on connecting. */
  outputReportMs = 30_000
  /** @type {Set<string>} */
  #unsent = new Set()
  /** Sessions whose change can wait, each with the timer that reports it. @type {Map<string, NodeJS.Timeout>} */
  #deferred = new Map()
  #sending = Promise.resolve()
  #closed = false
  #mirror
  #send
  #listChoices
  /** The choices that the daemon has, as JSON. */
  #sentChoices = ""
  /** Counts the listings, so that a slow one cannot replace a newer one. */
  #listings = 0

  /**
   * @param {import("./mirror.js").Mirror} mirror
   * @param {(sessions: SessionReport[], choices?: Choices) => Promise<unknown>} send
   * @param {() => Promise<Choices>} listChoices
   */
  constructor(mirror, send, listChoices) {
    this.#listChoices = listChoices
    this.#mirror = mirror
    this.#send = send
  }

  /** @param {string} id */
  now(id) {
    this.#unsent.add(id)
    if (this.#unsent.size === 1) this.flush()
  }

  /** With the session's next report, or after `delayMs` if there is none. @param {string} id */
  later(id, delayMs = this.outputReportMs) {
    if (this.#closed || this.#deferred.has(id)) return
    this.#deferred.set(id, setTimeout(() => this.now(id), delayMs).unref())
  }

  /** The same, in place of a wait that has begun. @param {string} id @param {number} delayMs */
  within(id, delayMs) {
    this.#undefer(id)
    this.later(id, delayMs)
  }

  /** Sends what has changed or, after a connect, everything. */
  flush(everything = false) {
    this.#sending = this.#sending.then(async () => {
      const ids = everything ? this.#mirror.ids() : [...this.#unsent]
      this.#unsent.clear()
      if (!(everything || ids.length)) return
      const reports = await Promise.all(ids.map((id) => this.#reportOf(id)))
      for (const batch of batches(reports)) await this.#sendBatch(batch)
    })
    return this.#sending
  }

  /** The daemon may be a new one, which knows nothing. */
  async connected() {
    await this.flush(true)
    this.#sentChoices = ""
    await this.sendChoices()
  }

  /** If they have changed. opencode can be slow to list them, so no other report waits for it. */
  async sendChoices() {
    if (this.#closed) return
    const listing = ++this.#listings
    const retry = () => setTimeout(() => this.sendChoices(), this.outputReportMs).unref()
    const choices = await this.#listChoices().catch(() => undefined)
    this.#sending = this.#sending.then(async () => {
      const json = JSON.stringify(choices)
      if (listing !== this.#listings || json === this.#sentChoices) return
      if (!choices) return void retry()
      await this.#send([], choices).then(() => {
        this.#sentChoices = json
      }, retry)
    })
  }

  close() {
    this.#closed = true
    for (const id of this.#deferred.keys()) this.#undefer(id)
  }

  /** A session that opencode does not describe goes as far as it is known. @param {string} id */
  async #reportOf(id) {
    const session = this.#mirror.get(id)
    const isDescribed =
      session.directory ||
      (await Promise.race([
        this.#mirror.described(id).catch(() => false),
        sleep(DESCRIBE_MS, false, { ref: false }),
      ]))
    this.#unsent.delete(id) // what changed during that wait is in this report
    this.#undefer(id)
    if (!isDescribed) this.later(id)
    return cutReport(session)
  }

  /** @param {SessionReport[]} batch */
  async #sendBatch(batch) {
    try {
      await this.#send(batch)
    } catch (error) {
      if (error instanceof Refused && batch.length > 1) {
        for (const report of batch) await this.#sendBatch([report])
        return
      }
      if (error instanceof Refused && error.status < 500) return // it would be refused again
      // The daemon offers nothing before a first report, even an empty one.
      if (!batch.length) setTimeout(() => this.flush(true), RETRY_MS).unref()
      for (const { id } of batch) this.within(id, RETRY_MS)
    }
  }

  /** @param {string} id */
  #undefer(id) {
    clearTimeout(this.#deferred.get(id))
    this.#deferred.delete(id)
  }
}
