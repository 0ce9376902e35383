"""A real daemon, forked from a process that has done its imports, which are most of a start."""

import gc
import multiprocessing
import os
import subprocess
import sys

from afk.cli.main import main

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["afk.daemon.server", "afk.cli.main", "afk.mail.html"])


def _run(env):
    gc.freeze()  # or the collection at its start would copy every page that the fork shares
    os.setsid()
    os.environ.clear()
    os.environ.update(env)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    sys.argv = ["afk", "daemon"]
    main()


class ForkedDaemon:
    """With the calls of `subprocess.Popen` that tests make."""

    def __init__(self, env):
        self._process = _forks.Process(target=_run, args=[env], daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("afk daemon", timeout)
        return self.poll()

    def send_signal(self, number):
        os.kill(self.pid, number)
