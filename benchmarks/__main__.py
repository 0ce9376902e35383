"""uv run python -m benchmarks [NAME ...]. Needs Linux, Dovecot and Node."""

import sys
import tempfile
from contextlib import closing
from functools import partial

from benchmarks.commands import commands
from benchmarks.features import features, waking
from benchmarks.large import large
from benchmarks.mailbox import (
    burst,
    catch_up,
    flood,
    latency,
    latency_tls,
    long_replies,
    silent_link,
    start,
)
from benchmarks.outgoing import many_files, prompts
from benchmarks.plugin import exchange, plugin
from benchmarks.rig import Rig, install
from benchmarks.sending import sending
from benchmarks.turn import turn
from tests.support.dovecot import Dovecot

ALL = {
    f.__name__: f
    for f in (
        latency,
        latency_tls,
        catch_up,
        flood,
        burst,
        start,
        silent_link,
        long_replies,
        large,
        commands,
        features,
        waking,
        sending,
        prompts,
        many_files,
        plugin,
        turn,
        exchange,
    )
}

if unknown := set(sys.argv[1:]) - set(ALL):
    sys.exit(f"unknown: {', '.join(unknown)}. There are: {', '.join(ALL)}")
with tempfile.TemporaryDirectory() as folder, closing(Dovecot()) as dovecot:
    new_rig = partial(Rig, dovecot, install(folder))
    print("| Work | Result |\n|---|---|")
    for name in sys.argv[1:] or ALL:
        ALL[name](new_rig)
