// What afk does in opencode 1.

import { basename } from "node:path"
import { pathToFileURL } from "node:url"
import { toastOf } from "../toast.js"
import { messageID, until } from "../turns.js"

/** @import { Mirror } from "../mirror.js" */
/** @import { Answer, Host, Offer } from "../types.js" */

/** How many messages, besides afk's, are searched for replies that no turn has read. */
const RECENT_MESSAGES = 50

/** @implements {Host} */
export class Opencode1 {
  storage = "opencode-1"
  /** The bodies of stored replies that no turn may have taken up, by session and message. @type {Map<string, Map<string, string>>} */
  #unanswered = new Map()
  #http
  #mirror
  /** @type {string | undefined} */
  #version

  /** @param {any} input @param {() => Mirror} mirror */
  constructor(input, mirror) {
    /** @type {string} */
    this.directory = input.directory
    // Private, but the public client has no calls for questions or a reject's feedback.
    this.#http = input.client._client
    this.#mirror = mirror
    bypassProxy(input.serverUrl.hostname)
  }

  /**
   * Undefined for a 404.
   * @param {"get" | "post" | "delete"} method @param {string} url @param {object} [more] @returns {Promise<any>}
   */
  async #call(method, url, more) {
    const { data, error, response } = await this.#http[method]({ url, ...more })
    if (response?.status === 404) return undefined
    if (!response?.ok)
      throw new Error(error?.data?.message ?? error?.message ?? `status ${response?.status}`)
    return data
  }

  async version() {
    this.#version ??= `opencode ${(await this.#call("get", "/global/health"))?.version}`
    return this.#version
  }

  /** @param {string} id */
  async describe(id) {
    const session = await this.#call("get", `/session/${encodeURIComponent(id)}`)
    if (!session) return undefined
    const { directory, title, parentID } = session
    return {
      directory,
      title,
      parentID,
      todos: todos(await this.#call("get", `/session/${id}/todo`)),
    }
  }

  /** Without these a prompt moves a session from plan to build. @param {string} id */
  async #settingsOf(id) {
    const { agent, model } = await this.#call("get", `/session/${id}`)
    if (!model) return { agent }
    return {
      agent,
      model: { providerID: model.providerID, modelID: model.id },
      variant: model.variant,
    }
  }

  /** @param {string} id @param {Offer} offer */
  async inject(id, offer) {
    const partID = (/** @type {number} */ index) =>
      `prt_afk_${offer.key}_${String(index).padStart(4, "0")}`
    const stored = await this.#call("get", `/session/${id}/message/${messageID(offer)}`)
    if (!stored?.parts.some((/** @type {any} */ part) => part.id === partID(0))) {
      const texts = offer.texts.map((text) => ({ type: "text", text }))
      const images = (offer.images ?? []).map(({ path, mime }) => ({
        type: "file",
        mime,
        filename: basename(path),
        url: pathToFileURL(path).href,
      }))
      // Parts sort by id, and the first is written last, so finding it means that all are there.
      const [first, ...rest] = [...texts, ...images].map((part, n) => ({ ...part, id: partID(n) }))
      // Only a prompt with noReply is stored by the time that it returns.
      const message = { messageID: messageID(offer), noReply: true, parts: [...rest, first] }
      const body = { ...(await this.#settingsOf(id)), ...message }
      await this.#call("post", `/session/${id}/message`, { body })
    }
    const replies = this.#unanswered.get(id) ?? new Map()
    this.#unanswered.set(id, replies.set(messageID(offer), offer.body))
    await this.wake(id)
  }

  /** Starts a turn on a stored reply. A busy session is asked again when it is idle. @param {string} id */
  async wake(id) {
    if (this.#mirror().isBusy(id) || !this.#unanswered.delete(id)) return
    const [last] = await this.#lastMessages(id, 1)
    if (last?.info.role !== "user") return
    const { since } = this.#mirror().get(id)
    const body = { ...(await this.#settingsOf(id)), parts: [] }
    await this.#call("post", `/session/${id}/prompt_async`, { body })
    await until(() => this.#mirror().get(id).since !== since) // or the next reply would wake it too
  }

  /** @param {string} id @param {number} limit @returns {Promise<any[]>} */
  async #lastMessages(id, limit) {
    return (await this.#call("get", `/session/${id}/message`, { query: { limit } })) ?? []
  }

  /** @param {string} id */
  async takeUnread(id) {
    const replies = this.#unanswered.get(id)
    if (!replies) return []
    this.#unanswered.delete(id)
    const recent = (await this.#lastMessages(id, replies.size + RECENT_MESSAGES)).map(
      ({ info }) => info,
    )
    // An answer's parent is the newest message that the model was given.
    const lastRead = recent.findLast(({ role }) => role === "assistant")?.parentID
    const unread = recent
      .slice(recent.findIndex((message) => message.id === lastRead) + 1)
      .filter((message) => replies.has(message.id))
    // Or the next turn would read them. The user gets their text back even if this fails.
    await Promise.allSettled(
      unread.map((message) => this.#call("delete", `/session/${id}/message/${message.id}`)),
    )
    return unread.map((message) => replies.get(message.id) ?? "")
  }

  /** @param {Offer} offer */
  async create({ key, title }) {
    const recent = await this.#call("get", "/session", { query: { directory: this.directory } })
    const made = recent.find((/** @type {any} */ session) => session.metadata?.afk === key)
    return (
      made ?? (await this.#call("post", "/session", { body: { title, metadata: { afk: key } } }))
    ).id
  }

  /** @param {Answer} answer @param {string} text */
  async answer({ promptId, decision, answers }, text) {
    const [kind, body] = answers
      ? ["question", { answers }]
      : ["permission", { reply: decision, message: text || undefined }]
    return Boolean(await this.#call("post", `/${kind}/${promptId}/reply`, { body }))
  }

  /** A reject also rejects the other open permissions, with no text. @param {Answer} answer */
  endsTurn({ sessionID, decision }) {
    const { prompts } = this.#mirror().get(sessionID)
    return decision === "reject" && prompts.filter(({ kind }) => kind === "permission").length > 1
  }

  /** @param {string} id */
  async abort(id) {
    await this.#call("post", `/session/${id}/abort`)
  }

  /** @param {string} message @param {boolean} well */
  toast(message, well) {
    return this.#call("post", "/tui/show-toast", { body: toastOf(message, well) })
  }
}

/** @param {any[] | undefined} list */
export const todos = (list) =>
  (list ?? []).map(({ content, status }) => ({ text: content, status }))

/** Under `serve` these calls are real HTTP, and would follow HTTP_PROXY. @param {string} host */
function bypassProxy(host) {
  const { env } = process
  if (!(env.HTTP_PROXY || env.http_proxy || env.ALL_PROXY || env.all_proxy)) return
  const exempt = (env.no_proxy || env.NO_PROXY || "").split(",").filter(Boolean)
  env.no_proxy = env.NO_PROXY = [...new Set([...exempt, host])].join(",")
}
