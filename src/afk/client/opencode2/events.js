// opencode 2's events and hooks, in afk's words. An event costs opencode more than a hook, so steps
// and tool calls are taken from hooks. A hook may overtake the events before it.

import { agentAndModel, isOurMessage, titleOf } from "../turns.js"
import { callKey } from "./questions.js"
import { Shells } from "./shells.js"

/** @import { Mirror } from "../mirror.js" */
/** @import { Activity, Permission, Questions } from "../types.js" */
/** @import { Opencode2 } from "./host.js" */

const PROGRESS = /^session\.(text|reasoning|tool|compaction)\./
// opencode sends no deltas of a tool's input.
const DELTAS = ["text", "reasoning", "compaction"].map((of) => `session.${of}.delta`)
const CODE_MODE = "execute"

/** The event lacks the command's `cd` and operators; the tool's input has all. @param {any} asked @param {any} input @returns {Permission} */
function permission({ id, action, resources, save, metadata }, input) {
  const { files = [], ...more } = metadata ?? {}
  const changes = files.map((/** @type {any} */ file) => ({ path: file.file, diff: file.patch }))
  const { command, description: _, ...rest } = changes.length ? {} : (input ?? {})
  const isShell = typeof command === "string"
  const details = { ...more, ...(isShell ? rest : changes.length ? {} : input) }
  return {
    kind: "permission",
    id,
    action,
    command: isShell ? command : "",
    targets: resources,
    changes,
    details,
    always: save ?? [],
  }
}

/** @param {any} form @param {boolean} needsKeyboard @returns {Questions} */
function questions({ id, title, fields }, needsKeyboard) {
  const asked = fields.map((/** @type {any} */ field) => ({
    text: field.description ?? field.title ?? title,
    options: field.options ?? [],
    multiple: field.type === "multiselect",
  }))
  return { kind: "question", id, questions: asked, needsKeyboard }
}

/**
 * @param {Mirror} mirror @param {Opencode2} host
 * @param {Map<string, (answers: string[][], text: string) => void>} runningQuestions
 * @param {(sessionID: string) => void} onIdle
 */
export function translator(mirror, host, runningQuestions, onIdle) {
  const shells = new Shells(mirror)
  /** Why a compaction failed. opencode still calls its turn a success. @type {Map<string, string>} */
  const failedCompactions = new Map()

  /** @param {string} id @param {any} data */
  const noteSettings = (id, data) => mirror.note(id, agentAndModel(data))

  /** @param {string} id */
  function answering(id) {
    failedCompactions.delete(id)
    mirror.answering(id)
  }

  /** @param {string} id @param {any} call */
  function endCall(id, call, succeeded = false) {
    shells.unwatch(callKey(id, call.id))
    mirror.returned(id, call.id, succeeded)
  }

  /** @param {string} id @param {Activity} activity @param {string} [problem] */
  function end(id, activity, problem) {
    failedCompactions.delete(id)
    mirror.ended(id, activity, problem)
    onIdle(id)
  }

  /** @param {string} id @param {any} form */
  function closeForm(id, form) {
    host.questions.delete(form.id)
    mirror.answered(id, form.id)
  }

  /** @type {Record<string, (id: string, data: any) => void>} */
  const handlers = {
    "session.execution.started": (id) => mirror.started(id),
    "session.execution.succeeded": (id) =>
      end(id, failedCompactions.has(id) ? "failed" : "idle", failedCompactions.get(id)),
    "session.compaction.failed": (id, { error }) => failedCompactions.set(id, error.message),
    "session.agent.selected": noteSettings,
    "session.model.selected": noteSettings,
    "session.execution.failed": (id, { error }) => end(id, "failed", error.message),
    // A bare reject ends the turn with another reason.
    "session.execution.interrupted": (id, { reason }) =>
      end(id, reason === "user" ? "aborted" : "idle"),
    "session.retry.scheduled": (id, { attempt, error, at }) =>
      mirror.retrying(id, attempt <= 2, error.message, at),
    "session.inbox.enqueued"(id, { inboxID, item }) {
      if (item.type === "user" && !isOurMessage(inboxID)) mirror.note(id, { typedAt: Date.now() })
    },
    "session.inbox.delivered": (_, { inboxID }) => host.undelivered.delete(inboxID),
    "session.renamed"(id, data) {
      if (mirror.has(id)) mirror.change(id, { title: titleOf(data) })
      else mirror.noteUnused(id, { title: titleOf(data) })
    },
    "session.moved": () => {},
    "session.deleted": (id) => mirror.ended(id, "deleted"),
    "session.reasoning.started": answering,
    "session.text.started": answering,
    "session.text.ended": (id, { assistantMessageID, text }) =>
      mirror.wrote(id, assistantMessageID, text),
    "session.tool.input.started"(id, { name }) {
      answering(id)
      mirror.get(id).lastTool = name
    },
    "session.tool.progress"(id, call) {
      if (mirror.call(id, call.id)) shells.watch(id, callKey(id, call.id), call.metadata.shellID)
    },
    // No hook tells of a call that was rejected or interrupted.
    "session.tool.failed": endCall,
    "permission.asked": (id, asked) =>
      mirror.asked(
        id,
        permission(asked, mirror.call(id, asked.source?.id)?.input),
        asked.source?.id,
      ),
    "permission.replied": (id, { requestID, reply }) =>
      mirror.answered(id, requestID, reply !== "reject"),
    "form.created"(id, { form }) {
      const answer = runningQuestions.get(callKey(id, form.metadata?.tool?.id))
      if (answer) host.questions.set(form.id, answer)
      mirror.asked(id, questions(form, !answer))
    },
    "form.replied": closeForm,
    "form.cancelled": closeForm,
  }

  /** @type {Record<string, (data: any) => unknown>} */
  const withoutSession = {
    "agent.updated": () => mirror.reporter.sendChoices(),
    "model.updated": () => mirror.reporter.sendChoices(),
    "shell.created": ({ info }) => shells.files.set(info.id, info.file),
    "shell.exited": ({ id }) => shells.files.delete(id),
    "shell.deleted": ({ id }) => shells.files.delete(id),
  }

  /** @type {Record<string, (id: string, data: any) => void>} */
  const hooks = {
    context(id, step) {
      mirror.stepped(id)
      noteSettings(id, step) // a session on the defaults names them nowhere else
    },
    "execute.before": (id, call) => mirror.called(id, call.id, call.tool, call.input),
    "execute.after"(id, call) {
      // The tools that a script calls share its id.
      const isInScript =
        call.tool !== CODE_MODE && mirror.call(id, call.id)?.running.tool === CODE_MODE
      if (!isInScript) endCall(id, call, call.status === "completed")
    },
  }

  /** @param {string} hook @param {any} data */
  function observe(hook, data) {
    try {
      mirror.progressed(data.sessionID)
      hooks[hook]?.(data.sessionID, data)
    } catch {
      // A hook that throws would fail the agent's step.
    }
  }

  /** Each directory's plugin gets the events of every directory. @type {Map<string, boolean>} */
  const isOurs = new Map()

  /** @param {string} id */
  async function lookUp(id) {
    const facts = await host.describe(id)
    isOurs.set(id, facts?.directory === host.directory)
    if (facts && isOurs.get(id)) mirror.noteUnused(id, facts)
  }

  /** @param {any} event */
  async function translate({ type, data }) {
    withoutSession[type]?.(data)
    const handle = handlers[type]
    const isProgress = PROGRESS.test(type)
    const id = (handle || isProgress) && (data.sessionID ?? data.form?.sessionID)
    if (!id) return
    if (type === "session.moved") isOurs.delete(id)
    if (!isOurs.has(id)) await lookUp(id)
    if (!isOurs.get(id)) return
    if (isProgress) mirror.progressed(id)
    handle?.(id, data)
  }

  // opencode encodes each event for each listener, so afk asks only for those that it uses.
  const types = [...Object.keys(handlers), ...Object.keys(withoutSession), ...DELTAS]
  return { types, translate, observe }
}
