// opencode 2 has no event for a command's output. It writes it to a file, which is watched here.

import { unwatchFile, watchFile } from "node:fs"

/** @import { Mirror } from "../mirror.js" */

export class Shells {
  /** Each shell's output file, by the shell's id. @type {Map<string, string>} */
  files = new Map()
  /** The file of each tool call that waits for a shell. @type {Map<string, string>} */
  #watched = new Map()
  #mirror

  /** @param {Mirror} mirror */
  constructor(mirror) {
    this.#mirror = mirror
  }

  /** @param {string} sessionID @param {string} call @param {string} shellID */
  watch(sessionID, call, shellID) {
    const file = this.files.get(shellID)
    if (!file || this.#watched.has(call)) return
    this.#watched.set(call, file)
    const interval = this.#mirror.reporter.outputReportMs
    watchFile(file, { interval, persistent: false }, () => this.#mirror.progressed(sessionID))
  }

  /** What a command prints in the background is not the agent's progress. @param {string} call */
  unwatch(call) {
    const file = this.#watched.get(call)
    if (file) unwatchFile(file)
    this.#watched.delete(call)
  }
}
