"""afk daemon."""

from argparse import Namespace

from afk.daemon import process
lazy from afk.cli import link


def daemon(arguments: Namespace) -> int:
    if arguments.detach:
        link.detach()
    else:
        process.run()
    return 0
