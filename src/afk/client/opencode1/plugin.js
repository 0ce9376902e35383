// The hooks that opencode 1 calls.

import { Background } from "../background.js"
import { Client } from "../client.js"
import manifest from "../manifest.json" with { type: "json" }
import { isOurMessage } from "../turns.js"
import { translator } from "./events.js"
import { Opencode1 } from "./host.js"
import { commandResponse } from "./response.js"

/** A hook is not told which front end called it, and opencode's own TUI runs neither of these. */
const SERVES_WEB = ["web", "serve"].includes(process.argv[2] ?? "")

/** @param {any} input @param {string[]} command */
export function opencode1(input, command) {
  /** @type {Opencode1} */
  const host = new Opencode1(input, () => client.mirror)
  const client = new Client(host, command)
  const background = new Background(client, host, "private")
  const translate = translator(client.mirror, (id) => {
    if (!background.hasYielded(id)) client.wakeLater(id)
  })
  const tools = new Map(Object.entries(manifest.tools))
  const unmended = new Set(tools.keys())
  const commands = new Map(Object.entries(manifest.commands))

  /** @param {string} id @param {string} message */
  async function confirm(id, message) {
    // In line with replies, and before the command returns, so that no new turn is aborted.
    await client.inTurn(() => host.announceIdle(id))
    const shown = host.showNote(id, message).catch(() => {})
    if (!client.mirror.isBusy(id)) await shown
  }

  /** @type {Record<string, (input: any, output: any) => Promise<void>>} */
  const hooks = {
    dispose: () => client.close(),
    event: async ({ event }) => translate(event),

    async "chat.message"({ sessionID, messageID }, { parts }) {
      const typed = parts.some((/** @type {any} */ part) => !part.synthetic)
      if (!typed || isOurMessage(messageID)) return
      await background.takeOver(sessionID)
      client.mirror.note(sessionID, { typedAt: Date.now() })
    },

    "shell.env": async (_, { env }) => background.hideFromShell(env),

    async "command.execute.before"({ command: name, sessionID }) {
      const mode = commands.get(name)?.mode
      if (!mode) return
      const { message, well } = await client.switchMode(mode)
      await host.toast(message, well)
      // Only a throw keeps the template from the model.
      if (!SERVES_WEB) throw new Error(message)
      if (well) await confirm(sessionID, message)
      throw commandResponse(message, well)
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      if (!sessionID || system[0]?.startsWith("You are a title generator")) return
      const notice = await client.noticeFor(sessionID)
      if (notice) system[0] += `\n\n${notice}` // some providers take only one system message
    },

    // opencode requires every argument, and keeps the schema that this mends. The hook then
    // removes itself, as it would run for every tool in every step.
    async "tool.definition"({ toolID }, { jsonSchema }) {
      if (unmended.delete(toolID)) jsonSchema.required = tools.get(toolID)?.required
      if (!unmended.size) delete hooks["tool.definition"]
    },
  }

  const tool = [...tools].map(([name, { description, properties }]) => {
    /** @param {unknown} args @param {{sessionID: string}} context */
    const execute = (args, context) => client.callTool(name, args, context.sessionID)
    return [name, { description, args: properties, execute }]
  })
  return Object.assign(hooks, { tool: Object.fromEntries(tool) })
}
