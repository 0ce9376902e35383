"""What afk adds to a busy turn. An instant model and a quick tool make it the worst case."""

import json
import random
import statistics
import time
from functools import partial
from importlib.resources import files
from queue import SimpleQueue
from threading import Semaphore

from afk.sandbox.model import Call
from benchmarks.plugin import KINDS, Workplace
from benchmarks.rig import median_ms, show
from tests.support.opencode2 import Opencode2

TOOL_CALLS = 20
STARTS = 20  # two processes of opencode differ in speed by more than afk costs
WARM_UPS, TURNS = 2, 3  # after each start
# What opencode itself spends at each step on tools like afk's, with none of afk's code.
TOOLS_ALONE = """
const tools = Object.entries({tools})
const execute = async () => ""
const one = ([name, {{ description, properties }}]) =>
  [name, {{ description, args: properties, execute }}]
const two = ([name, {{ description, properties, required }}]) => {{
  const input = {{ type: "object", properties, required }}
  return {{ name, description, input, options: {{ codemode: false }}, execute }}
}}
const addTo = (all) => tools.forEach((tool) => all.add(two(tool)))
export default {{
  id: "afk",
  server: async () => ({{ tool: Object.fromEntries(tools.map(one)) }}),
  setup: async (context) => void (context.session && (await context.tool.transform(addTo))),
}}
"""


class _Turn:
    """A turn whose every step waits to be let go, and is timed until the model's next call."""

    def __init__(self, place):
        self._place, self._calls, self._go = place, SimpleQueue(), Semaphore(0)
        path = "path" if isinstance(place.opencode, Opencode2) else "filePath"
        reads = [Call("read", {path: "f", "offset": n + 1}) for n in range(TOOL_CALLS)]
        self._session = place.session(*(partial(self._hold, step) for step in [*reads, "ok"]))
        self.seconds = 0

    def _hold(self, step, request):
        self._calls.put(request.at)
        self._go.acquire()
        return step

    def _time(self, action):
        started = time.monotonic()
        action()
        self.seconds += self._calls.get(timeout=60) - started

    def begin(self):
        self._time(lambda: self._place.opencode.prompt(self._place.project, self._session, "go"))

    def step(self):
        self._time(self._go.release)

    def end(self):
        self._go.release()
        self._place.finish(self._session, TOOL_CALLS + 1)
        del self._place.model.requests[self._session]  # megabytes, which would slow this process


def _one_turn_each(places, chance):
    """They alternate step by step: within a second, a machine drifts by more than afk costs."""
    turns = [_Turn(place) for place in places]
    for action in (_Turn.begin, *[_Turn.step] * TOOL_CALLS, _Turn.end):
        for one in chance.sample(turns, len(turns)):
            action(one)
    return [one.seconds for one in turns]


def _after_a_start(places, chance):
    """How long a turn takes in each."""
    for place in chance.sample(places, len(places)):
        place.restart()
    rounds = [_one_turn_each(places, chance) for _ in range(WARM_UPS + TURNS)][WARM_UPS:]
    return [statistics.mean(turns) for turns in zip(*rounds, strict=True)]


def _slowdown(seconds, others):
    ratios = [one / other - 1 for one, other in zip(seconds, others, strict=True)]
    error = statistics.stdev(ratios) / len(ratios) ** 0.5
    return f"{statistics.mean(ratios):+.1%} ± {error:.1%} on {median_ms(others):.0f} ms"


def turn(new_rig):
    tools = json.loads(files("afk").joinpath("client/manifest.json").read_text())["tools"]
    chance = random.Random(1)
    for kind in KINDS:
        with (
            Workplace(new_rig(), kind) as bare,
            Workplace(new_rig(), kind) as floor,
            Workplace(new_rig(), kind) as ours,
        ):
            bare.plugin.unlink()
            floor.plugin.write_text(TOOLS_ALONE.format(tools=json.dumps(tools)))
            starts = [_after_a_start([bare, floor, ours], chance) for _ in range(STARTS)]
        without, with_tools, with_afk = zip(*starts, strict=True)
        work = f"{ours.name}: a turn of {TOOL_CALLS} tool calls"
        show(f"{work}, afk against no plugin", _slowdown(with_afk, without))
        show(f"{work}, afk's tools alone against no plugin", _slowdown(with_tools, without))
        show(f"{work}, afk against its tools alone", _slowdown(with_afk, with_tools))
