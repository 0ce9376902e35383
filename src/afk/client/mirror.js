// What this client knows of its sessions, kept in step with the daemon.

import { addFiles, addSpan, filesWritten, isShell } from "./footprints.js"
import { Reporter } from "./reporter.js"
import { cutPrompt } from "./sizes.js"

/** @import { Activity, Choices, Host, Permission, Questions, Running, SessionReport } from "./types.js" */

const WHAT_CHARACTERS = 1000
const SAID_CHARACTERS = 2000
const NOTE_MS = 100

/**
 * A tool call under way. `runsSince` is unset from when it asks until it is allowed.
 * @typedef {{running: Running, input: any, runsSince?: number}} Call
 */

export class Mirror {
  /** @type {Map<string, SessionReport & {textOf?: string, retryingSince?: number}>} */
  #sessions = new Map()
  /** Sessions that nothing has used yet. @type {Map<string, Partial<SessionReport>>} */
  #unused = new Map()
  /** Tool calls under way, by session and call. @type {Map<string, Map<string, Call>>} */
  #calls = new Map()
  /** What each session has written in its current step. @type {Map<string, string>} */
  #said = new Map()
  /** The call that each open prompt is for. @type {Map<string, string>} */
  #askedFor = new Map()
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
    const session = this.#sessions.get(id) ?? {
      id,
      activity: "idle",
      since: 0,
      prompts: [],
      edited: [],
      ...this.#unused.get(id),
    }
    this.#unused.delete(id)
    this.#sessions.set(id, session)
    return session
  }

  /** Spares its first turn the wait for a description. @param {string} id @param {Partial<SessionReport>} facts */
  noteUnused(id, facts) {
    if (!this.has(id)) this.#unused.set(id, { ...this.#unused.get(id), ...facts })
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

  /**
   * For facts that events repeat, or that come just before a turn, whose start then reports them.
   * @param {string} id @param {Partial<SessionReport>} facts
   */
  note(id, facts) {
    const known = new Map(Object.entries(this.get(id)))
    if (Object.entries(facts).every(([name, fact]) => known.get(name) === fact)) return
    Object.assign(this.get(id), facts)
    this.reporter.within(id, NOTE_MS)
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
    const running = { tool, what: what?.slice(0, WHAT_CHARACTERS), since: Date.now() }
    const isAsking = this.get(id).prompts.some((prompt) => this.#askedFor.get(prompt.id) === callID)
    calls.set(callID, { running, input, runsSince: isAsking ? undefined : running.since })
    this.#calls.set(id, calls)
    this.get(id).running = [...calls.values()].map((call) => call.running)
    this.#explainPrompts(id)
  }

  /** If it is under way. @param {string} id @param {string} callID */
  call(id, callID) {
    return this.#calls.get(id)?.get(callID)
  }

  /** Its footprints go with the next report. @param {string} id @param {string} callID */
  returned(id, callID, succeeded = false) {
    const calls = this.#calls.get(id)
    const call = calls?.get(callID)
    if (!calls || !call) return
    calls.delete(callID)
    this.get(id).running = [...calls.values()].map(({ running }) => running)
    const { running, input } = call
    // One that succeeded has run, even if word of its being allowed is still on the way.
    const runsSince = call.runsSince ?? (succeeded && running.since)
    const files = succeeded ? filesWritten(this.#host.directory, running.tool, input) : []
    for (const session of this.#withAncestors(id)) {
      if (files.length) addFiles(session, files)
      if (isShell(running.tool) && runsSince) addSpan(session, runsSince)
    }
  }

  /** @param {string | undefined} id @returns {SessionReport[]} */
  #withAncestors(id) {
    const session = this.#sessions.get(id ?? "")
    return session ? [session, ...this.#withAncestors(session.parentID)] : []
  }

  /** What was said in an earlier step was about another call. @param {string} id */
  stepped(id) {
    this.#said.delete(id)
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
    for (const callID of this.#calls.get(id)?.keys() ?? []) this.returned(id, callID)
    this.#calls.delete(id)
    this.#said.delete(id)
    for (const prompt of this.get(id).prompts) this.#askedFor.delete(prompt.id)
    this.change(id, { activity, problem, since: Date.now(), prompts: [], running: [] })
  }

  /** @param {string} id @param {string} messageID @param {string} text */
  wrote(id, messageID, text) {
    const session = this.get(id)
    if (!text.trim()) return
    session.lastText = session.textOf === messageID ? `${session.lastText}\n${text}` : text
    session.textOf = messageID
    this.#said.set(id, text.slice(-SAID_CHARACTERS))
    this.#explainPrompts(id)
  }

  /** @param {string} id @param {Permission | Questions} prompt */
  asked(id, prompt, callID = "") {
    const call = this.call(id, callID)
    if (call) call.runsSince = undefined
    this.#askedFor.set(prompt.id, callID)
    this.change(id, { prompts: [...this.get(id).prompts, cutPrompt(prompt)] })
    this.#explainPrompts(id)
  }

  /** The events for a call, and for the text before it, can trail its prompt. @param {string} id */
  #explainPrompts(id) {
    for (const prompt of this.get(id).prompts) {
      if (prompt.kind !== "permission") continue
      const { description, said } = prompt
      const given = this.#callOf(id, prompt.id)?.input?.description
      if (typeof given === "string")
        prompt.description = given.slice(0, WHAT_CHARACTERS).toWellFormed()
      prompt.said ||= this.#said.get(id)?.toWellFormed()
      if (prompt.description !== description || prompt.said !== said) this.reporter.now(id)
    }
  }

  /** @param {string} id @param {string} promptID */
  #callOf(id, promptID) {
    return this.call(id, this.#askedFor.get(promptID) ?? "")
  }

  /** @param {string} id @param {string} promptID */
  answered(id, promptID, allowed = false) {
    const call = this.#callOf(id, promptID)
    if (call && allowed) call.runsSince = Date.now()
    this.#askedFor.delete(promptID)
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
