// When and how the daemon is told of changed sessions. One session's failure holds up no other.

import { setTimeout as sleep } from "node:timers/promises"
import { batches, cutReport } from "./sizes.js"
import { Refused } from "./wire.js"

/** @import { SessionReport } from "./types.js" */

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

  /**
   * @param {import("./mirror.js").Mirror} mirror
   * @param {(sessions: SessionReport[]) => Promise<unknown>} send
   */
  constructor(mirror, send) {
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
      for (const { id } of batch) {
        this.#undefer(id)
        this.later(id, RETRY_MS)
      }
    }
  }

  /** @param {string} id */
  #undefer(id) {
    clearTimeout(this.#deferred.get(id))
    this.#deferred.delete(id)
  }
}
