// What opencode 2 sets up for each directory.

import { Background } from "../background.js"
import { Client } from "../client.js"
import manifest from "../manifest.json" with { type: "json" }
import { isOurMessage } from "../turns.js"
import { translator } from "./events.js"
import { restoreFrames } from "./frames.js"
import { Opencode2 } from "./host.js"
import { makeAnswerable } from "./questions.js"
import { leaveOutReturned } from "./returned.js"

const COMMANDS = Object.entries(manifest.commands)
const LOADED_MS = 2000
const FIRST_CALL_MS = 10_000

// opencode unloads a directory that has been idle for an hour, and replies come later than that.
// So a client outlives its plugin: the old context can still prompt, which loads the plugin again.
const shared = /** @type {{afkClients?: Map<string, ReturnType<typeof connect>>}} */ (globalThis)

/** @param {any} context @param {string[]} command */
function connect(context, command) {
  /** @type {Opencode2} */
  const host = new Opencode2(context, () => client.mirror)
  const client = new Client(host, command)
  const background = new Background(client, host, "service")
  const runningQuestions = new Map()
  const events = translator(client.mirror, host, runningQuestions, (id) => {
    if (!background.hasYielded(id)) client.wakeLater(id)
  })
  return { host, client, background, runningQuestions, ...events }
}

/** @param {any} context @param {string[]} command */
export async function opencode2(context, command) {
  shared.afkClients ??= new Map()
  const { directory } = context.location
  const connection = shared.afkClients.get(directory) ?? connect(context, command)
  shared.afkClients.set(directory, connection)
  const { host, client, background, runningQuestions, types, translate, observe } = connection
  const loadedAt = Date.now()
  host.context = context

  /** @param {string} mode */
  async function switchMode(mode) {
    const { message, well } = await client.switchMode(mode)
    await host.toast(message, well)
    if (!well) throw new Error(message) // front ends with no toast show this
  }

  const addCommands = () =>
    context.command.transform((/** @type {any} */ commands) => {
      for (const [name, { mode, description }] of COMMANDS)
        commands.add({ name, description, execute: () => switchMode(mode) })
    })
  // The last to be added wins, and the templates in commands/ are added after this setup.
  const overrideTemplates = () => addCommands().catch(() => {})
  const afterReload = setTimeout(overrideTemplates, LOADED_MS)

  const unloaded = new AbortController()
  async function listen() {
    const templatesAdded = new Set(["plugin.updated", "command.updated"])
    const wanted = { types: [...types, ...templatesAdded], signal: unloaded.signal }
    for await (const event of context.event.subscribe(wanted)) {
      if (templatesAdded.has(event.type) && event.location?.directory === directory) {
        templatesAdded.delete("command.updated") // it comes first, but an override may cause it too
        await overrideTemplates()
      }
      await translate(event).catch(() => {})
    }
  }
  listen().catch(() => {})

  await context.tool.transform((/** @type {any} */ tools) => {
    tools.update("question", (/** @type {any} */ tool) => makeAnswerable(tool, runningQuestions))
    for (const [name, { description, properties, required }] of Object.entries(manifest.tools)) {
      /** @param {unknown} args @param {{sessionID: string}} call */
      const execute = async (args, call) => ({
        content: await client.callTool(name, args, call.sessionID),
      })
      const input = { type: "object", properties, required }
      tools.add({ name, description, input, options: { codemode: false }, execute })
    }
  })
  for (const hook of ["execute.before", "execute.after"])
    await context.tool.hook(hook, (/** @type {any} */ call) => observe(hook, call))

  /** Before a model is given a session's messages. @param {any} call */
  function mendMessages(call) {
    restoreFrames(call)
    return leaveOutReturned(context.storage, call)
  }
  await context.session.hook("compaction", mendMessages)
  await context.session.hook("generate", mendMessages)
  await context.session.hook("context", async (/** @type {any} */ call) => {
    const { sessionID, system } = call
    // A turn that loaded this plugin began before it listened.
    if (Date.now() - loadedAt < FIRST_CALL_MS) client.mirror.started(sessionID)
    observe("context", call)
    const text = await client.noticeFor(sessionID)
    if (text) system.push({ type: "text", text })
    await mendMessages(call)
  })
  await context.session.hook(
    "prompt",
    async (/** @type {any} */ { sessionID, messageID, prompt }) => {
      if (isOurMessage(messageID)) return
      await background.takeOver(sessionID)
      // A web page that has not yet listed the commands sends one as plain text.
      const [, typed] = COMMANDS.find(([name]) => prompt.text?.trim() === `/${name}`) ?? []
      if (typed && !(await client.mirror.described(sessionID)).parentID)
        await switchMode(typed.mode)
    },
  )
  const events = { toast: { schema: { type: "object" } } }
  host.rpc = await context.rpc.register({ id: "afk", methods: {}, events }, {})

  return () => {
    clearTimeout(afterReload)
    unloaded.abort()
    return client.sendLastReport()
  }
}
