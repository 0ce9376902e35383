// HTTP to the daemon, on a bare socket. `fetch` would follow HTTP_PROXY, and could not promise
// that the secret goes over the very connection whose other end proved that it knows it.

import { createHmac, randomUUID } from "node:crypto"
import { readFileSync } from "node:fs"
import { connect } from "node:net"
import { homedir } from "node:os"
import { join } from "node:path"

const PROOF_MS = 10_000
const LONGEST_PROOF = 4096
const { env } = process

/** @param {string} name */
export const stateFile = (name) =>
  join(env.XDG_STATE_HOME || join(homedir(), ".local/state"), "opencode/afk", name)

const address = () =>
  new URL(env.AFK_DAEMON_URL || `http://127.0.0.1:${env.AFK_DAEMON_PORT?.trim() || 4100}`)

export class NotRunning extends Error {}

export class Stranger extends Error {
  constructor() {
    super(`another program holds ${address().host}; run \`afk doctor\``)
  }
}

export class Refused extends Error {
  /** @param {number} status @param {string} error */
  constructor(status, error) {
    super(error)
    this.status = status
  }
}

/** @param {string} answer @param {string} challenge */
function secretIfProven(answer, challenge) {
  try {
    const secret = readFileSync(env.AFK_DAEMON_SECRET || stateFile("daemon-secret"), "utf8").trim()
    const proof = createHmac("sha256", secret).update(`afk-proof:${challenge}`).digest("hex")
    if (secret && answer.includes(`"proof":"${proof}"`)) return secret
  } catch {
    // The daemon writes the secret before it answers, so this is not the daemon.
  }
  throw new Stranger()
}

/** Half a surrogate pair is not valid in the daemon's JSON. @param {string} _ @param {any} value */
const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value)

/**
 * Yields the answer's body as it comes.
 * @param {string} method @param {string} path @param {unknown} [body] @param {AbortSignal} [signal]
 */
export async function* request(method, path, body, signal) {
  const { hostname, port, host } = address()
  const socket = connect({ host: hostname.replace(/[[\]]/g, ""), port: Number(port || 80) })
  const close = () => socket.destroy()
  signal?.addEventListener("abort", close)
  const unproven = setTimeout(() => socket.destroy(new Stranger()), PROOF_MS)
  const chunks = socket.setEncoding("utf8").setNoDelay()[Symbol.asyncIterator]()

  /** @param {RegExp} end */
  async function readUntil(end, limit = Infinity) {
    let text = ""
    while (!end.test(text)) {
      const { value, done } = await chunks.next()
      if (text.length > limit || (done && text && limit < Infinity)) throw new Stranger()
      if (done) throw new Error("the daemon closed the connection")
      text += value
    }
    return text
  }

  try {
    const challenge = randomUUID()
    socket.write(`GET /health?challenge=${challenge} HTTP/1.1\r\nHost: ${host}\r\n\r\n`)
    const answer = await readUntil(/\r\n\r\n.*\}|^HTTP\S+ [13-5]/s, LONGEST_PROOF)
    const secret = secretIfProven(answer, challenge)
    clearTimeout(unproven)

    // HTTP/1.0, so that the answer is not chunked and ends with the connection.
    const json = body === undefined ? "" : JSON.stringify(body, wellFormed)
    socket.write(
      `${method} ${path} HTTP/1.0\r\nHost: ${host}\r\nAuthorization: Bearer ${secret}\r\n` +
        `Content-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`,
    )
    const start = await readUntil(/\r\n\r\n/)
    const status = Number(start.split(" ", 2)[1])
    let rest = start.slice(start.indexOf("\r\n\r\n") + 4)
    if (status === 200) {
      yield rest
      yield* chunks
      return
    }
    for await (const chunk of chunks) rest += chunk
    throw new Refused(status, JSON.parse(rest).error)
  } catch (error) {
    throw /** @type {any} */ (error).code === "ECONNREFUSED" ? new NotRunning() : error
  } finally {
    clearTimeout(unproven)
    signal?.removeEventListener("abort", close)
    close()
  }
}

/** @param {string} path @param {unknown} body @returns {Promise<any>} */
export async function post(path, body) {
  let text = ""
  for await (const chunk of request("POST", path, body, AbortSignal.timeout(60_000))) text += chunk
  return JSON.parse(text)
}

/** @param {string} path @param {AbortSignal} signal @returns {AsyncGenerator<[string, any]>} */
export async function* events(path, signal) {
  let unfinished = ""
  for await (const chunk of request("GET", path, undefined, signal)) {
    const blocks = (unfinished + chunk).split("\n\n")
    unfinished = blocks.pop() ?? ""
    for (const block of blocks) {
      const [, name, data] = /^event: (\w+)\ndata: (.*)$/s.exec(block) ?? []
      if (name && data) yield [name, JSON.parse(data)]
    }
  }
}
