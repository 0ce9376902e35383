"""What the plugin costs opencode, and how soon a reply reaches the model."""

import json
from contextlib import closing

from afk.sandbox.model import Call, Model
from afk.sandbox.processes import wait_for
from benchmarks.rig import median_ms, show
from tests.support.opencode1 import Opencode
from tests.support.opencode2 import Opencode2

TOOL_CALLS = 20
# Comparing whole starts would drown 20 ms in noise, so this times afk's loader from inside.
TIMED_LOADER = """
import {{ appendFileSync }} from "node:fs"
const before = performance.now()
const plugin = (await import({loader})).default
const imported = performance.now() - before
const timed = (name) => async (input) => {{
  const start = performance.now()
  const result = await plugin[name](input)
  if (result) appendFileSync({times}, `${{imported + performance.now() - start}}\\n`)
  return result
}}
export default {{ id: "afk", server: timed("server"), setup: timed("setup") }}
"""


def _busy_turn(opencode, model, project):
    session = opencode.create(project, "Busy")
    path = "path" if isinstance(opencode, Opencode2) else "filePath"
    model.scripts[session] = [Call("read", {path: "f", "offset": n + 1}) for n in range(TOOL_CALLS)]
    opencode.prompt(project, session, "go")
    calls = model.requests[session]
    wait_for(lambda: len(calls) > TOOL_CALLS and not opencode.is_busy(project, session))
    return calls[-1].at - calls[0].at


def _reply_to_model(rig, opencode, model, project):
    session, delays = opencode.create(project, "Replies"), []
    for turn in range(9):
        pushes = len(rig.proxy.pushes)
        rig.mailbox.deliver(rig.reply(session=session))
        wait_for(
            lambda t=turn: model.requests[session][t:] and not opencode.is_busy(project, session)
        )
        delays.append(model.requests[session][turn].at - rig.proxy.pushes[pushes])
    return median_ms(delays)


def _measure(rig, kind, model):
    home, opencode = rig.home, kind(rig.home, model)
    rig.callback(opencode.stop)
    (project := home.root / "shop").mkdir()
    (project / "f").write_text("line\n" * 100)
    home.afk("install")
    home.start()
    home.switch("on")
    plugin, times = home.config_dir / "plugins/afk.js", home.root / "times"
    loader = plugin.rename(home.root / "loader.js")
    timed_loader = TIMED_LOADER.format(loader=json.dumps(str(loader)), times=json.dumps(str(times)))
    turns = {True: [], False: []}
    for with_afk in (False, True) * 4:
        opencode.stop()
        plugin.write_text(timed_loader) if with_afk else plugin.unlink(missing_ok=True)
        opencode.start()
        turns[with_afk] += [_busy_turn(opencode, model, project) for _ in range(4)][1:]
    name = kind.package.replace("@opencode/cli", "opencode").replace("-ai", "").replace("@", " ")
    loading = median_ms([float(line) / 1000 for line in times.read_text().split()])
    show(f"{name}: loading the plugin", f"{loading:.0f} ms")
    show(
        f"{name}: a turn of {TOOL_CALLS} tool calls",
        f"{median_ms(turns[True]):.0f} ms, {median_ms(turns[False]):.0f} without afk",
    )
    show(
        f"{name}: server's push to the model's call",
        f"{_reply_to_model(rig, opencode, model, project):.0f} ms",
    )


def plugin(new_rig):
    for kind in (Opencode, Opencode2):
        with new_rig() as rig, closing(Model()) as model:
            _measure(rig, kind, model)
