// Prints the reports that a mirror sends when sessions are huge, refused or not described.

import { Mirror } from "../../src/afk/client/mirror.js"
import { Refused } from "../../src/afk/client/wire.js"

async function describe(id) {
  if (id === "undescribed") throw new Error("opencode failed")
  return { directory: "/shop" }
}

const requests = []
const mirror = new Mirror({ describe }, async (sessions) => {
  if (sessions.some(({ id }) => id === "refused")) throw new Refused(500, "report failed")
  const bytes = Buffer.byteLength(JSON.stringify(sessions))
  requests.push({ bytes, ids: sessions.map(({ id }) => id), prompt: sessions[0].prompts[0] })
})

const huge = "\x01".repeat(6_000_000) // six bytes each in JSON
for (const id of ["huge 1", "huge 2", "huge 3"]) {
  mirror.wrote(id, "message", huge)
  for (const prompt of "abc") {
    const details = { content: huge, filePath: ".env" }
    mirror.asked(id, { kind: "permission", id: prompt, details, changes: [{ diff: huge }] })
  }
}
for (const id of ["undescribed", "refused", "plain"]) mirror.started(id)
await mirror.reporter.flush()

const { leftOut, details } = requests[0].prompt
const sent = requests.map(({ bytes, ids }) => ({ bytes, ids }))
console.log(JSON.stringify({ sent, length: details.content.length + leftOut, file: details.filePath }))
