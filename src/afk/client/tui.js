// In opencode's terminal: /afk on one Enter, a key that works at a prompt too, and a badge.

import { Link } from "./link.js"
import manifest from "./manifest.json" with { type: "json" }
import { newsOf, toastOf } from "./toast.js"

/**
 * @param {string[]} command starts the daemon, detached
 * @param {any} solid @param {any} opentui both are opencode's own copies
 */
export function plugin(command, solid, opentui) {
  /** @param {(toast: object) => void} show @param {() => string | undefined} sessionOnScreen */
  function start(show, sessionOnScreen) {
    const link = new Link(command)
    const [state, setState] = solid.createSignal({ mode: "off", badge: "" })
    const query = new URLSearchParams({ only: "mode", directory: process.cwd() })
    link.listen(`/events?${query}`, (name, data) => {
      if (name === "mode") setState(data)
      else if (name === "toast") {
        if (data.evenOnScreen || data.sessionID !== sessionOnScreen()) show(newsOf(data.message))
      } else if (name !== "connected") setState({ mode: "off", badge: "" })
      if (name === "trouble") show(toastOf(data, false))
    })

    /** @param {string} mode */
    const switchTo = async (mode) => {
      const { message, well } = await link.switchMode(mode)
      show(toastOf(message, well))
    }
    const slashes = Object.entries(manifest.commands).map(([name, { mode, description }]) => ({
      name,
      description,
      run: () => switchTo(mode),
    }))
    const toggle = { ...manifest.toggle, run: () => switchTo(state().mode === "on" ? "off" : "on") }

    function badge() {
      const text = opentui.createElement("text")
      opentui.setProp(text, "fg", "#d29922")
      opentui.insert(text, () => state().badge)
      solid.createEffect(() => opentui.setProp(text, "visible", Boolean(state().badge)))
      return text
    }
    return { slashes, toggle, badge, close: () => link.close() }
  }

  // The server has commands of the same names, for other front ends. An alias or description
  // equal to the name matches twice, which ranks these above them in the list that Enter picks from.
  return {
    id: "afk-tui",

    /** opencode 1. @param {any} api */
    async tui(api) {
      const { slashes, toggle, badge, close } = start(
        (toast) => api.ui.toast(toast),
        () => api.route.current.params?.sessionID,
      )
      const commands = slashes.map(({ name, description, run }) => ({
        name: `afk.${name}`,
        title: description,
        slashName: name,
        slashAliases: [name],
        run,
      }))
      const all = [...commands, { name: "afk.toggle", title: toggle.description, run: toggle.run }]
      api.keymap.registerLayer({
        commands: all.map((one) => ({ namespace: "palette", ...one })),
        bindings: [{ key: toggle.key, cmd: "afk.toggle" }],
      })
      api.slots.register({ slots: { app_bottom: badge } })
      api.lifecycle.onDispose(close)
    },

    /** opencode 2. @param {any} context */
    setup(context) {
      const show = (/** @type {object} */ toast) => context.ui.toast.show(toast)
      const { slashes, toggle, badge, close } = start(
        show,
        () => context.ui.router.current().sessionID,
      )
      const commands = [
        ...slashes.map(({ name, description, run }) => ({
          id: `afk.${name}`,
          title: description,
          description: name,
          slash: { name },
          run,
        })),
        { id: "afk.toggle", title: toggle.description, bind: toggle.key, run: toggle.run },
      ].map((one) => ({ palette: true, ...one }))
      context.keymap.layer(() => ({ mode: "global", commands }))
      context.ui.slot({ append: "app", render: badge })
      context.data.listen((/** @type {any} */ { details }) => {
        if (details.type === "rpc.afk.toast") show(details.data)
      })
      return close
    },
  }
}
