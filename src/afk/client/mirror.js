// What this client knows of its sessions, kept in step with the daemon.

import { Reporter } from "./reporter.js"
import { cutPrompt } from "./sizes.js"

/** @import { Activity, Choices, Host, Permission, Questions, Running, SessionReport } from "./types.js" */

const WHAT_CHARACTERS = 1000

export class Mirror {
  /** @type {Map<string, SessionReport & {textOf?: string, retryingSince?: number}>} */
  #sessions = new Map()
  /** Tool calls under way, by session and call. @type {Map<string, Map<string, Running>>} */
  #calls = new Map()
  #closed = false
  #host

  /** @param {Host} host @param {(sessions: SessionReport[], choices?: Choices) => Promise<unknown>} send */
  constructor(host, send) {
    this.#host = host
    this.reporter = new Reporter(this, send, () => host.choices())
  }

  ids() {
    return [...this.#sessions.keys()]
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

  /** While a tool runs, another step is sure to follow. @param {string} id */
  mayBeInLastStep(id) {
    return this.isBusy(id) && !this.get(id).running?.length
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
    this.reporter.now(id)
  }

  /** For facts that events repeat. @param {string} id @param {Partial<SessionReport>} facts */
  note(id, facts) {
    const known = new Map(Object.entries(this.get(id)))
    if (Object.entries(facts).some(([name, fact]) => known.get(name) !== fact))
      this.change(id, facts)
  }

  /** A sign that the session is not hung. These are many, so their report waits. @param {string} id */
  progressed(id) {
    if (this.#closed || !this.isBusy(id)) return
    this.get(id).outputAt = Date.now()
    this.reporter.later(id)
  }

  /** @param {string} id @param {string} callID @param {string} tool @param {any} input */
  called(id, callID, tool, input) {
    const calls = this.#calls.get(id) ?? new Map()
    if (calls.has(callID)) return
    const { command, filePath, path, url, description, pattern } = input ?? {}
    const what = [command, filePath, url, description, pattern, path].find(
      (v) => typeof v === "string",
    )
    calls.set(callID, { tool, what: what?.slice(0, WHAT_CHARACTERS), since: Date.now() })
    this.#calls.set(id, calls)
    this.get(id).running = [...calls.values()]
  }

  /** @param {string} id @param {string} callID */
  returned(id, callID) {
    const calls = this.#calls.get(id)
    if (calls?.delete(callID)) this.get(id).running = [...calls.values()]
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

  /** No prompt or call outlives its turn. @param {string} id @param {Activity} activity */
  ended(id, activity, problem = "") {
    this.#calls.delete(id)
    this.change(id, { activity, problem, since: Date.now(), prompts: [], running: [] })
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
    this.change(id, { prompts: [...this.get(id).prompts, cutPrompt(prompt)] })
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
    this.reporter.close()
  }
}
