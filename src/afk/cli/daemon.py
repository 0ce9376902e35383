"""afk daemon."""

from argparse import Namespace

from afk.daemon import process


def daemon(arguments: Namespace) -> int:
    if arguments.detach:
        from afk.cli import link

        link.detach()
    else:
        process.run()
    return 0
