"""What the plugin costs opencode, and how soon a reply reaches the model and is answered."""

import json
import statistics
import time
from contextlib import ExitStack, closing

from afk.sandbox.mail_app import reply_to
from afk.sandbox.model import Call, Model
from afk.sandbox.processes import wait_for
from benchmarks.rig import REPORT, median_ms, show
from tests.support.opencode1 import Opencode
from tests.support.opencode2 import Opencode2

KINDS = (Opencode, Opencode2)
STARTS, REPLIES = 3, 9
EXCHANGES = 5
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


class Workplace(ExitStack):
    """An opencode that is not yet started, with afk installed and the user away."""

    def __init__(self, rig, kind):
        super().__init__()
        self.rig, home = self.enter_context(rig), rig.home
        self.model = self.enter_context(closing(Model()))
        self.opencode = kind(home, self.model)
        self.callback(self.opencode.stop)
        self.name = f"opencode {kind.package.rpartition('@')[2]}"
        self.project, self.plugin = home.root / "shop", home.config_dir / "plugins/afk.js"
        self.project.mkdir()
        (self.project / "f").write_text("line\n" * 100)
        home.afk("install")
        home.start()
        home.switch("on")

    def restart(self):
        self.opencode.stop()
        self.opencode.start()

    def session(self, *steps):
        session = self.opencode.create(self.project, "Benchmark")
        self.model.scripts[session] = list(steps)
        return session

    def finish(self, session, count):
        """The model's calls, once there are that many and the turn is over."""
        calls = self.model.requests[session]
        wait_for(lambda: len(calls) >= count and not self.opencode.is_busy(self.project, session))
        return calls


def _loading(place):
    times = place.rig.home.root / "times"
    loader = place.plugin.rename(place.rig.home.root / "loader.js")
    paths = {"loader": json.dumps(str(loader)), "times": json.dumps(str(times))}
    place.plugin.write_text(TIMED_LOADER.format(**paths))
    for _ in range(STARTS):
        place.restart()
        place.opencode.prompt(place.project, session := place.session(), "go")
        place.finish(session, 1)
    return statistics.median(map(float, times.read_text().split()))


def _reply_to_model(place):
    rig, session, delays = place.rig, place.session(), []
    for done in range(REPLIES):
        pushes = len(rig.proxy.pushes)
        rig.mailbox.deliver(rig.reply(session=session))
        delays.append(place.finish(session, done + 1)[done].at - rig.proxy.pushes[pushes])
    return median_ms(delays)


def plugin(new_rig):
    for kind in KINDS:
        with Workplace(new_rig(), kind) as place:
            show(f"{place.name}: loading the plugin", f"{_loading(place):.0f} ms")
            delay = _reply_to_model(place)
            show(f"{place.name}: server's push to the model's call", f"{delay:.0f} ms")


def _exchanges(place):
    """The agent only writes its answer, so afk has to find that the turn is over and mail it."""
    rig, answers = place.rig, [f"Answer {number}." for number in range(EXCHANGES)]
    ready = Call("notify_user", {"subject": "Ready", "message": REPORT})
    session, to_model, to_answer = place.session(ready, "ok", *answers), [], []
    place.opencode.prompt(place.project, session, "go")
    calls, mail = place.finish(session, 2), rig.smtp.wait_for("Ready")
    for answer in answers:
        rig.wait_until_idle()
        rig.mailbox.deliver(reply_to(mail, "Go on.").as_bytes())
        accepted = time.monotonic()
        mail = rig.smtp.wait_for(answer, timeout=90)
        to_model.append(calls[-1].at - accepted)
        to_answer.append(rig.smtp.attempts[-1] - accepted)
    return median_ms(to_model), median_ms(to_answer)


def exchange(new_rig):
    for kind in KINDS:
        with Workplace(new_rig(tls=True), kind) as place:
            place.opencode.start()
            to_model, to_answer = _exchanges(place)
        show(
            f"{place.name}: a reply's acceptance to that of the agent's answer, over TLS",
            f"{to_answer:.0f} ms, with the model's call at {to_model:.0f}",
        )
