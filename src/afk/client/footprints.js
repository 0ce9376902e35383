// What a session and its subagents may have changed: the files that their tools wrote, and the
// times when their commands ran.

import { resolve } from "node:path"

/** @import { SessionReport } from "./types.js" */

const MOST_FILES = 1000
const MOST_SPANS = 200
const SHELLS = ["bash", "shell"]
const WRITERS = ["write", "edit"]
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)$/gm

/** @param {string} tool */
export const isShell = (tool) => SHELLS.includes(tool)

/** @param {string} directory @param {string} tool @param {any} input @returns {string[]} */
export function filesWritten(directory, tool, input) {
  const { filePath, path, patchText } = input ?? {}
  const names = WRITERS.includes(tool)
    ? [filePath ?? path]
    : [...String(patchText ?? "").matchAll(PATCHED_FILE)].map((match) => match[1]?.trim())
  return names.filter((name) => typeof name === "string").map((name) => resolve(directory, name))
}

/** The latest are kept. @param {SessionReport} session @param {string[]} files */
export function addFiles(session, files) {
  const others = (session.edited ?? []).filter((file) => !files.includes(file))
  session.edited = [...others, ...files].slice(-MOST_FILES)
}

/** Past the limit the two oldest become one, so no change is lost. @param {SessionReport} session @param {number} start */
export function addSpan(session, start) {
  const spans = session.shellSpans ?? []
  spans.push([start, Date.now()])
  const [oldest, next] = spans
  if (spans.length > MOST_SPANS && oldest && next)
    spans.splice(0, 2, [Math.min(oldest[0], next[0]), next[1]])
  session.shellSpans = spans
}
