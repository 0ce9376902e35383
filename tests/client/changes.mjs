// Prints the titles that a mirror reports for a session that changes while it is described.

import { Mirror } from "../../src/afk/client/mirror.js"

async function describe(id) {
  mirror.change(id, { title: "while described" })
  return { directory: "/shop" }
}

const titles = []
const mirror = new Mirror({ describe }, async ([{ title }]) => titles.push(title))
mirror.started("new")
await new Promise(setImmediate)
mirror.change("new", { title: "later" })
await new Promise(setImmediate)
console.log(JSON.stringify(titles))
