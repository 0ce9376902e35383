// Stays connected to the daemon, and starts it when none answers.

import { spawn } from "node:child_process"
import { existsSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { events, NotRunning, post, Stranger, stateFile } from "./wire.js"

const START_MS = 15_000
const POLL_MS = 50
const STOPPED_POLL_MS = 1000
const QUIET_FAILURES = 3

// opencode 2 evaluates this module anew for each directory, so only globalThis is shared.
const shared = /** @type {{afkHasRun?: boolean}} */ (globalThis)

class Stopped extends Error {
  constructor() {
    super("the daemon was stopped with `afk stop`; /afk or `afk on` starts it")
  }
}

/** @param {unknown} error */
export const reason = (error) => (error instanceof Error && error.message) || String(error)

export class Link {
  #command
  #closed = new AbortController()
  #backoff = { reconnectBaseMs: 1000, reconnectMaxMs: 30_000 }
  connected = false

  /** @param {string[]} command starts the daemon, detached */
  constructor(command) {
    this.#command = command
  }

  /** @template T @param {() => Promise<T>} attempt @param {boolean} evenIfStopped */
  async #withDaemon(attempt, evenIfStopped) {
    const deadline = Date.now() + START_MS
    for (let started = false; ; started = true) {
      try {
        return await attempt()
      } catch (error) {
        if (!(error instanceof NotRunning)) throw error
      }
      if (!evenIfStopped && existsSync(stateFile("stopped"))) throw new Stopped()
      if (Date.now() > deadline) throw new Error("the daemon did not start; run `afk doctor`")
      if (!started) await this.#spawn()
      await sleep(POLL_MS, undefined, { signal: this.#closed.signal })
    }
  }

  #spawn() {
    const [program = "", ...args] = this.#command
    return new Promise((resolve, reject) => {
      spawn(program, args, { detached: true, stdio: "ignore" })
        .on("spawn", () => resolve(undefined))
        .on("error", () => reject(new Error(`${program} is gone; run \`afk install\``)))
        .unref()
    })
  }

  /** @param {string} path @param {unknown} body */
  call(path, body, evenIfStopped = false) {
    return this.#withDaemon(() => post(path, body), evenIfStopped)
  }

  /** @param {string} mode @returns {Promise<{message: string, well: boolean}>} */
  switchMode(mode) {
    return this.call("/switch", { mode }, true).catch((error) => ({
      message: `Email mode was not switched: ${reason(error)}`,
      well: false,
    }))
  }

  /**
   * Listens until closed. Besides the daemon's events there are "connected", "stopped" and,
   * once for each outage, "trouble".
   * @param {string} path @param {(name: string, data?: any) => void} handle
   */
  async listen(path, handle) {
    const { signal } = this.#closed
    let evenIfStopped = !shared.afkHasRun
    shared.afkHasRun = true
    let failures = 0
    let told = false
    while (!signal.aborted) {
      let pause = 0
      let openedAt = Infinity
      try {
        await this.#withDaemon(async () => {
          for await (const [name, data] of events(path, signal)) {
            if (!this.connected) {
              openedAt = Date.now()
              this.connected = true
              handle("connected")
            }
            if (data.reconnectBaseMs) this.#backoff = data
            handle(name, data)
          }
        }, evenIfStopped)
      } catch (error) {
        if (error instanceof Stopped) {
          pause = STOPPED_POLL_MS
          handle("stopped")
        } else if (!(told || this.connected || signal.aborted)) {
          told = error instanceof Stranger || failures + 1 >= QUIET_FAILURES
          if (told) handle("trouble", `afk: ${reason(error)}`)
        }
      }
      if (this.connected) told = false
      this.connected = evenIfStopped = false
      const { reconnectBaseMs, reconnectMaxMs } = this.#backoff
      failures = pause || Date.now() - openedAt > POLL_MS ? 0 : failures + 1
      // The first tries are quick: a daemon that was killed or upgraded is back at once.
      pause ||=
        failures < 2 ? POLL_MS : Math.min(reconnectBaseMs * 2 ** (failures - 2), reconnectMaxMs)
      await sleep(pause, undefined, { signal }).catch(() => {})
    }
  }

  close() {
    this.#closed.abort()
  }
}
