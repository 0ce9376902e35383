// Keeps every report under the 32 MB that the daemon takes in one request.

/** @import { Permission, Questions, SessionReport } from "./types.js" */

// One character takes up to six bytes in JSON, so a prompt is at most 15 MB.
const DIFF_CHARACTERS = 2_000_000
const TEXT_CHARACTERS = 500_000
const PROMPTS_BYTES = 20_000_000
const REQUEST_BYTES = 24_000_000

/** @param {unknown} value @returns {number} */
function characters(value) {
  if (typeof value !== "object" || !value) return String(value ?? "").length
  const parts = Array.isArray(value) ? value : Object.entries(value).flat()
  return parts.reduce((sum, part) => sum + characters(part), parts.length)
}

/** No string, list or object in it is longer than `most`. @param {any} value @param {number} most @returns {any} */
function capped(value, most) {
  if (typeof value === "string") return value.slice(0, most)
  if (typeof value !== "object" || !value) return value
  if (Array.isArray(value)) return value.slice(0, most).map((item) => capped(item, most))
  const entries = Object.entries(value).slice(0, most)
  return Object.fromEntries(entries.map(([key, item]) => [key, capped(item, most)]))
}

/**
 * Cuts the longest parts first. So a file's name, by which the daemon knows a secret, outlasts
 * its content.
 * @template T @param {T} value @param {number} limit @returns {T}
 */
function cut(value, limit) {
  let kept = value
  for (let most = limit; characters(kept) > limit; most = Math.floor(most * 0.9))
    kept = capped(kept, most)
  return kept
}

/** @param {Permission | Questions} prompt @returns {Permission | Questions} */
export function cutPrompt(prompt) {
  if (prompt.kind === "question")
    return { ...prompt, questions: cut(prompt.questions, TEXT_CHARACTERS) }
  const { kind, id, action, changes, ...rest } = prompt
  const keptRest = cut(rest, TEXT_CHARACTERS)
  const keptChanges = cut(changes, DIFF_CHARACTERS).map((kept, index) => ({
    ...kept,
    leftOut: characters(changes[index]?.diff) - characters(kept.diff),
  }))
  const unlisted = changes.slice(keptChanges.length)
  const leftOut = characters(rest) - characters(keptRest) + characters(unlisted)
  return { kind, id, action, ...keptRest, changes: keptChanges, leftOut }
}

/** Prompts that do not fit follow as the earlier ones are answered. @param {SessionReport} session @returns {SessionReport} */
export function cutReport({ prompts, ...rest }) {
  return { ...cut(rest, TEXT_CHARACTERS), prompts: batches(prompts, PROMPTS_BYTES)[0] ?? [] }
}

/** In order, and always at least one, which may be empty. @template T @param {T[]} items @returns {T[][]} */
export function batches(items, limit = REQUEST_BYTES) {
  /** @type {T[][]} */
  const all = [[]]
  let used = 0
  for (const item of items) {
    const bytes = Buffer.byteLength(JSON.stringify(item))
    if (used && used + bytes > limit) {
      all.push([])
      used = 0
    }
    all.at(-1)?.push(item)
    used += bytes
  }
  return all
}
