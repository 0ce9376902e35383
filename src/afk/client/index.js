// What opencode loads, through the file that `afk install` writes.

import { opencode1 } from "./opencode1/plugin.js"

/** @param {string[]} command starts the daemon, detached */
export const plugin = (command) => ({
  id: "afk",
  /** @param {any} input */
  server: async (input) => opencode1(input, command),
})
