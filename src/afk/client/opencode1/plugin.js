// The hooks that opencode 1 calls.

import { Background } from "../background.js"
import { Client } from "../client.js"
import manifest from "../manifest.json" with { type: "json" }
import { isOurMessage } from "../turns.js"
import { translator } from "./events.js"
import { Opencode1 } from "./host.js"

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
  const commands = new Map(Object.entries(manifest.commands))

  /** @type {Record<string, (input: any, output: any) => Promise<void>>} */
  const hooks = {
    dispose: () => client.close(),
    event: async ({ event }) => translate(event),

    async "chat.message"({ sessionID, messageID }, { parts }) {
      const typed = parts.some((/** @type {any} */ part) => !part.synthetic)
      if (!typed || isOurMessage(messageID)) return
      await background.takeOver(sessionID)
      client.mirror.change(sessionID, { typedAt: Date.now() })
    },

    "shell.env": async (_, { env }) => background.hideFromShell(env),

    async "command.execute.before"({ command: name }) {
      const mode = commands.get(name)?.mode
      if (!mode) return
      const { message, well } = await client.switchMode(mode)
      await host.toast(message, well)
      throw new Error(message) // the only way to keep the template from the model
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      if (!sessionID || system[0]?.startsWith("You are a title generator")) return
      const notice = await client.noticeFor(sessionID)
      if (notice) system[0] += `\n\n${notice}` // some providers take only one system message
    },

    async "tool.definition"({ toolID }, output) {
      const required = tools.get(toolID)?.required
      if (required) output.jsonSchema = { ...output.jsonSchema, required }
    },
  }

  const tool = [...tools].map(([name, { description, properties }]) => {
    /** @param {unknown} args @param {{sessionID: string}} context */
    const execute = (args, context) => client.callTool(name, args, context.sessionID)
    return [name, { description, args: properties, execute }]
  })
  return { ...hooks, tool: Object.fromEntries(tool) }
}
