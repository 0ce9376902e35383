// Lets the daemon start an opencode like this one, and keeps two from writing to one session.

import { setTimeout as sleep } from "node:timers/promises"
import { post } from "./wire.js"

/** @import { Client } from "./client.js" */
/** @import { Host } from "./types.js" */

const FIRST_CONTACT_MS = 1500

export class Background {
  /** Set if the daemon started this opencode as a private server. */
  #mark = process.env.AFK_BACKGROUND ?? ""
  /** Whether another opencode may be running a reply in this directory. */
  #hasRival = false
  /** Sessions that the user has taken over. @type {Set<string>} */
  #yielded = new Set()
  #firstContact
  #instanceId
  #host

  /** @param {Client} client @param {Host} host @param {"private" | "service"} kind */
  constructor(client, host, kind) {
    this.#instanceId = client.id
    this.#host = host
    const contact = Promise.withResolvers()
    this.#firstContact = Promise.race([contact.promise, sleep(FIRST_CONTACT_MS, 0, { ref: false })])
    client.onEvent = (name, data) => {
      if (name === "connected") contact.resolve(this.#introduce(kind).catch(() => {}))
      else if (name === "stopped") contact.resolve(undefined)
      else if (name === "delivery") this.#yielded.delete(data.sessionID)
      else if (name === "yield") {
        this.#yielded.add(data.sessionID)
        host.abort(data.sessionID).catch(() => {}) // then the daemon ends this server
      }
    }
  }

  /** @param {string} kind */
  async #introduce(kind) {
    const { hasRival } = await post("/launch", {
      instanceId: this.#instanceId,
      kind,
      program: process.execPath,
      environment: { ...process.env },
      background: this.#mark,
    })
    this.#hasRival = hasRival
  }

  /** @param {string} sessionID */
  hasYielded(sessionID) {
    return this.#yielded.has(sessionID)
  }

  /** Returns once no other opencode runs a reply in the session. @param {string} sessionID */
  async takeOver(sessionID) {
    await this.#firstContact
    if (!this.#hasRival) return
    try {
      const answer = await post("/takeover", { instanceId: this.#instanceId, sessionID })
      this.#hasRival = answer.hasRival
      if (answer.message) await this.#host.toast(answer.message, true)
    } catch {
      // A private server ends with its daemon, and the user's message must go in any case.
    }
  }

  /** With the password, a command could answer its own prompts. @param {Record<string, string>} env */
  hideFromShell(env) {
    if (this.#mark) Object.assign(env, { OPENCODE_SERVER_PASSWORD: "", AFK_BACKGROUND: "" })
  }
}
