// What opencode loads, through the file that `afk install` writes.

import { opencode1 } from "./opencode1/plugin.js"
import { opencode2 } from "./opencode2/plugin.js"

/** @param {string[]} command starts the daemon, detached */
export const plugin = (command) => ({
  id: "afk",
  /** @param {any} input */
  server: async (input) => opencode1(input, command),
  /** opencode 1 calls this too, with a context that has no sessions. @param {any} context */
  setup: async (context) => (context.session ? opencode2(context, command) : undefined),
})
