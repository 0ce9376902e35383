// Prints each report of a session that changes while it is described, and as a turn starts.

import { Mirror } from "../../src/afk/client/mirror.js"
import { until } from "../../src/afk/client/turns.js"

async function describe(id) {
  mirror.change(id, { title: "while described" })
  return { directory: "/shop" }
}

const reports = []
const mirror = new Mirror({ describe }, async ([{ title, activity, typedAt }]) =>
  reports.push([title, activity, typedAt]),
)
const sending = () => new Promise(setImmediate)

mirror.started("new")
await sending()
mirror.change("new", { title: "later", activity: "idle" })
await sending()

mirror.note("new", { typedAt: 1 })
await sending()
mirror.started("new")
await sending()

mirror.progressed("new") // its report could wait for half a minute
mirror.note("new", { typedAt: 2 })
await until(() => reports.at(-1)[2] === 2)
console.log(JSON.stringify(reports))
