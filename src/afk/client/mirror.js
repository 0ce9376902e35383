// What this client knows of its sessions, kept in step with the daemon.

import { Refused } from "./wire.js"

/** @import { Activity, Host, Permission, Questions, SessionReport } from "./types.js" */

const RETRY_MS = 1000

export class Mirror {
  /** @type {Map<string, SessionReport & {textOf?: string, retryingSince?: number}>} */
  #sessions = new Map()
  /** @type {Set<string>} */
  #unsent = new Set()
  #sending = Promise.resolve()
  #closed = false
  #host
  #send

  /** @param {Host} host @param {(sessions: SessionReport[]) => Promise<unknown>} send */
  constructor(host, send) {
    this.#host = host
    this.#send = send
  }

  /** @param {string} id */
  has(id) {
    return this.#sessions.has(id)
  }

  /** @param {string} id */
  get(id) {
    const session = this.#sessions.get(id) ?? { id, activity: "idle", since: 0, prompts: [] }
    this.#sessions.set(id, session)
    return session
  }

  /** @param {string} id */
  isBusy(id) {
    return ["working", "retrying"].includes(this.#sessions.get(id)?.activity ?? "")
  }

  /** The report, with the facts that events do not carry. @param {string} id */
  async described(id) {
    const session = this.get(id)
    if (!session.directory) Object.assign(session, await this.#host.describe(id))
    return session
  }

  /** @param {string} id @param {Partial<SessionReport>} changes */
  change(id, changes) {
    if (this.#closed) return
    Object.assign(this.get(id), changes)
    this.#unsent.add(id)
    if (this.#unsent.size === 1) this.flush()
  }

  /** @param {string} id */
  started(id) {
    if (this.isBusy(id)) return
    this.change(id, {
      activity: "working",
      since: Date.now(),
      problem: "",
      lastText: "",
      lastTool: "",
    })
  }

  /** The provider is answering, so an earlier failure has passed. @param {string} id */
  answering(id) {
    if (this.get(id).problem)
      this.change(id, { activity: "working", since: Date.now(), problem: "" })
  }

  /** @param {string} id @param {boolean} first @param {string} problem @param {number} nextTry */
  retrying(id, first, problem, nextTry) {
    const session = this.get(id)
    if (first || !session.retryingSince) session.retryingSince = Date.now()
    const since = session.retryingSince
    this.change(id, { activity: "retrying", since, problem, nextTry: Math.round(nextTry) })
  }

  /** No prompt outlives its turn. @param {string} id @param {Activity} activity */
  ended(id, activity, problem = "") {
    this.change(id, { activity, problem, since: Date.now(), prompts: [] })
  }

  /** @param {string} id @param {string} messageID @param {string} text */
  wrote(id, messageID, text) {
    const session = this.get(id)
    if (!text.trim()) return
    session.lastText = session.textOf === messageID ? `${session.lastText}\n${text}` : text
    session.textOf = messageID
  }

  /** @param {string} id @param {Permission | Questions} prompt */
  asked(id, prompt) {
    this.change(id, { prompts: [...this.get(id).prompts, prompt] })
  }

  /** @param {string} id @param {string} promptID */
  answered(id, promptID) {
    this.change(id, { prompts: this.get(id).prompts.filter((prompt) => prompt.id !== promptID) })
  }

  /** @param {string} id @param {string} promptID */
  isAsking(id, promptID) {
    return this.get(id).prompts.some((prompt) => prompt.id === promptID)
  }

  /** opencode goes on to abort its turns as it exits, which must not read as the user's abort. */
  close() {
    this.#closed = true
  }

  /** Sends what has changed or, after a connect, everything. */
  flush(everything = false) {
    this.#sending = this.#sending.then(async () => {
      const ids = [...(everything ? this.#sessions.keys() : this.#unsent)]
      this.#unsent.clear()
      try {
        if (everything || ids.length)
          await this.#send(await Promise.all(ids.map((id) => this.described(id))))
      } catch (error) {
        if (error instanceof Refused && error.status < 500) return // it would be refused again
        for (const id of ids) this.#unsent.add(id)
        if (!this.#closed) setTimeout(() => this.flush(everything), RETRY_MS).unref()
      }
    })
    return this.#sending
  }
}
