import subprocess
import sys

from afk.daemon.memory import UNUSED

START = """
import sys
from afk.daemon import memory
with memory.lean_imports():
    import afk.daemon.server
"""


def printed_after_a_start(code):
    return subprocess.check_output([sys.executable, "-c", START + code], text=True).split()


def test_a_start_loads_nothing_that_is_listed_as_unused():
    loaded = set(printed_after_a_start("print(*sys.modules)"))
    assert "aiohttp.web_app" in loaded
    assert not loaded & {*UNUSED, "aiohttp.client", "lxml", "markdown_it"}


def test_a_part_that_was_left_out_still_loads_when_it_is_used():
    code = "from aiohttp import web; print(web.WebSocketResponse().status)"
    assert printed_after_a_start(code) == ["101"]
