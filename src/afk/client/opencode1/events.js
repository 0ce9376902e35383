// opencode 1's events, in afk's words.

import { agentAndModel, titleOf } from "../turns.js"
import { factsOf, todos } from "./host.js"

/** @import { Mirror } from "../mirror.js" */
/** @import { Permission } from "../types.js" */

const ECHO_MS = 1000

/** @param {any} asked @returns {Permission} */
function permission({ id, permission: action, patterns, always, metadata }) {
  const { command, filepath, diff, files, description, ...details } = metadata ?? {}
  /** @type {any[]} */
  const changed = files ?? (diff ? [{ filePath: filepath, patch: diff }] : [])
  const changes = changed.map((file) => ({ path: file.filePath, diff: file.patch }))
  const moves = changed.flatMap((file) => file.movePath ?? [])
  const targets = [...(filepath && !changes.length ? [filepath] : []), ...patterns, ...moves]
  return { kind: "permission", id, action, command, description, targets, changes, details, always }
}

/** @param {Mirror} mirror @param {(sessionID: string) => void} onIdle */
export function translator(mirror, onIdle) {
  /** An error comes before its turn's idle, and may not end it. @type {Map<string, any>} */
  const errors = new Map()

  /** @param {string} id */
  function end(id) {
    const error = errors.get(id)
    errors.delete(id)
    if (!error) mirror.ended(id, "idle")
    else if (error.name === "MessageAbortedError") mirror.ended(id, "aborted")
    else mirror.ended(id, "failed", error.data?.message ?? error.name)
    onIdle(id)
  }

  /** @param {string} id @param {any} part */
  function toolChanged(id, { callID, tool, state }) {
    if (state.status === "pending") mirror.get(id).lastTool = tool
    else if (state.status === "running") mirror.called(id, callID, tool, state.input)
    else mirror.returned(id, callID, state.status === "completed")
  }

  /** @type {Record<string, (id: string, data: any) => void>} */
  const handlers = {
    "session.status"(id, { status }) {
      if (status.type === "busy") mirror.started(id)
      else if (status.type === "retry")
        mirror.retrying(id, status.attempt === 1, status.message, status.next)
      else if (mirror.isBusy(id)) end(id)
    },
    "session.error"(id, { error }) {
      errors.set(id, error)
      if (mirror.isBusy(id)) return
      // Outside a turn it is a prompt that could not start, or the last turn's error again.
      const { activity, since } = mirror.get(id)
      if (activity === "idle" || Date.now() - since > ECHO_MS) end(id)
      errors.delete(id)
    },
    "session.created": (id, { info }) => mirror.noteUnused(id, factsOf(info)),
    "session.updated"(id, { info }) {
      if (mirror.has(id)) mirror.note(id, { title: titleOf(info), ...agentAndModel(info) })
    },
    "session.deleted"(id, { info }) {
      mirror.get(id).directory = info.directory
      mirror.ended(id, "deleted")
    },
    "message.part.updated"(id, { part }) {
      if (!mirror.isBusy(id)) return
      // The user's own parts, a reply among them, have no time and are no progress.
      if (["text", "file"].includes(part.type) && !part.time) return
      mirror.progressed(id)
      if (part.type === "step-start") {
        errors.delete(id)
        mirror.stepped(id)
        mirror.answering(id)
      } else if (part.type === "tool") toolChanged(id, part)
      else if (part.type === "text" && part.time.end) mirror.wrote(id, part.messageID, part.text)
    },
    "message.part.delta": (id) => mirror.progressed(id),
    "todo.updated": (id, data) => mirror.change(id, { todos: todos(data.todos) }),
    "permission.asked": (id, asked) => mirror.asked(id, permission(asked), asked.tool?.callID),
    "question.asked"(id, asked) {
      const questions = asked.questions.map(
        (/** @type {any} */ { question, options, multiple }) => ({
          text: question,
          options,
          multiple: Boolean(multiple),
        }),
      )
      mirror.asked(id, { kind: "question", id: asked.id, questions })
    },
    "permission.replied": (id, { requestID, reply }) =>
      mirror.answered(id, requestID, reply !== "reject"),
    "question.replied": (id, { requestID }) => mirror.answered(id, requestID),
    "question.rejected": (id, { requestID }) => mirror.answered(id, requestID),
  }

  return (/** @type {any} */ { type, properties }) => {
    const handle = handlers[type]
    const id = handle && (properties.sessionID ?? properties.part?.sessionID)
    if (id) handle(id, properties)
  }
}
