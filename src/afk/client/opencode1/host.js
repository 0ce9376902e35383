// What afk does in opencode 1.

import { randomUUID } from "node:crypto"
import { basename } from "node:path"
import { pathToFileURL } from "node:url"
import { toastOf } from "../toast.js"
import {
  agentAndModel,
  isSelectable,
  messageID,
  modelName,
  modelNamed,
  steerID,
  titleOf,
  until,
} from "../turns.js"

/** @import { Mirror } from "../mirror.js" */
/** @import { Answer, Host, Offer } from "../types.js" */

/** How many messages, besides afk's, are searched for replies that no turn has read. */
const RECENT_MESSAGES = 50
/** Enough to see past a few switches and replies to the last turn's end. */
const LATEST_MESSAGES = 10
const COMPACTION_START_MS = 10_000
const NOTE_HOLD_MS = 120_000
const NOTE = messageID({ key: "note_" })

/** A user's message has a `summary` too, of its diffs. @param {any} message */
const isSummary = (message) => message?.summary === true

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
    return { ...factsOf(session), todos: todos(await this.#call("get", `/session/${id}/todo`)) }
  }

  async choices() {
    /** @type {[any[], {providers: any[]}]} */
    const [agents, { providers }] = await Promise.all([
      this.#call("get", "/agent"),
      this.#call("get", "/config/providers"),
    ])
    return {
      agents: agents.filter(isSelectable).map(({ name }) => name),
      models: providers.flatMap(({ models }) => Object.values(models).map(modelName)),
    }
  }

  /**
   * A switch is an empty message, which a turn in its last step would go on to answer.
   * A compaction would cut the turn short.
   * @param {Offer} offer
   */
  canSteer({ sessionID, steer, texts }) {
    if (steer?.compact) return !this.#mirror().isBusy(sessionID)
    return texts.length > 0 || !this.#mirror().mayBeInLastStep(sessionID)
  }

  /** @param {string} id @param {Offer} offer */
  async steer(id, offer) {
    const { agent, model, compact } = offer.steer ?? {}
    if (await this.#stored(id, messageID(offer))) return
    if (await this.#stored(id, steerID(offer))) {
      if (!compact || (await this.#hasCompactedSince(id, steerID(offer)))) return
    }
    if (compact && this.#mirror().isBusy(id)) throw new Error("the session is busy")
    const settings = await this.#settingsOf(id)
    if (agent) settings.agent = agent
    if (model) {
      const { providerID, id: modelID } = modelNamed(model)
      Object.assign(settings, { model: { providerID, modelID }, variant: undefined })
    }
    // A compaction's id cannot be chosen, so this message also marks the place where it follows.
    const body = { ...settings, messageID: steerID(offer), noReply: true, parts: [] }
    const { info } = await this.#call("post", `/session/${id}/message`, { body })
    if (compact) await this.#compact(id, info.model)
  }

  /** @param {string} id @param {string} message */
  #stored(id, message) {
    return this.#call("get", `/session/${id}/message/${message}`)
  }

  /** @param {string} id @param {string} mark */
  async #hasCompactedSince(id, mark) {
    const recent = await this.#lastMessages(id, RECENT_MESSAGES)
    const place = recent.findIndex(({ info }) => info.id === mark)
    return place < 0 || recent.slice(place).some(({ info }) => isSummary(info))
  }

  /** @param {string} id @param {{providerID: string, modelID: string}} model */
  async #compact(id, { providerID, modelID }) {
    const ended = this.#call("post", `/session/${id}/summarize`, { body: { providerID, modelID } })
    // A message that is stored before the summary begins is summarized instead of answered.
    const hasBegun = async () => isSummary((await this.#lastMessages(id, 1))[0]?.info)
    await Promise.race([ended, until(hasBegun, COMPACTION_START_MS)])
  }

  /** opencode would take it up again in place of answering. @param {string} id @param {any[]} recent */
  async #dropFailedCompaction(id, recent) {
    const unfinished = recent.slice(recent.findLastIndex(({ info }) => info.finish) + 1)
    for (const part of unfinished.flatMap(({ parts }) => parts))
      if (part.type === "compaction" && !part.auto)
        await this.#call("delete", `/session/${id}/message/${part.messageID}`)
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
    const stored = await this.#stored(id, messageID(offer))
    if (!stored?.parts.some((/** @type {any} */ part) => part.id === partID(0))) {
      // The transcript leaves out a synthetic part, and the model is not given an ignored one.
      const texts = [
        ...offer.texts.map((text) => ({ type: "text", text, synthetic: Boolean(offer.shown) })),
        ...(offer.shown ? [{ type: "text", text: offer.shown, ignored: true }] : []),
      ]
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
    const recent = await this.#lastMessages(id, LATEST_MESSAGES)
    // A switch, which has no parts, and a note ask for no answer.
    const last = recent.findLast(
      ({ info, parts }) => info.role !== "user" || (parts.length && !info.id.startsWith(NOTE)),
    )
    if (last?.info.role !== "user") return
    await this.#dropFailedCompaction(id, recent)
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

  /**
   * The web front end has no toasts, so this goes in the transcript, hidden from the model.
   * @param {string} id @param {string} text
   */
  async showNote(id, text) {
    // A turn in its last step would go on to answer it.
    const isSafe = () => !this.#mirror().mayBeInLastStep(id)
    await until(isSafe, NOTE_HOLD_MS)
    const { revert } = await this.#call("get", `/session/${id}`)
    const note = { noReply: true, parts: [{ type: "text", text, ignored: true }] }
    const body = { ...(await this.#settingsOf(id)), ...note, messageID: NOTE + randomUUID() }
    // A new message would also make an undo final.
    if (isSafe() && !revert) await this.#call("post", `/session/${id}/message`, { body })
  }

  /**
   * After a command the web front end shows "working" until it hears of an idle. Only an abort
   * announces one, and it would also end subagents in the background.
   * @param {string} id
   */
  async announceIdle(id) {
    /** @type {{id: string}[]} */
    const children = await this.#call("get", `/session/${id}/children`)
    const busy = await this.#call("get", "/session/status")
    if (![{ id }, ...children].some((session) => session.id in busy)) await this.abort(id)
  }

  /** @param {string} message @param {boolean} well */
  toast(message, well) {
    return this.#call("post", "/tui/show-toast", { body: toastOf(message, well) })
  }
}

/** @param {any} session */
export function factsOf(session) {
  const { directory, parentID } = session
  return { directory, title: titleOf(session), parentID, ...agentAndModel(session) }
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
