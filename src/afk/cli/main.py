"""The command line. Each command's module is imported only when it runs."""

import argparse
import sys
from importlib import import_module

from afk import __version__
from afk.errors import AfkError

EXAMPLES = """\
examples:
  afk demo               see it work, with no account and no model key
  afk on                 leave; the same as /afk in opencode
  afk status             what is watched, open and waiting
"""


def _parser() -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog="afk",
        description="opencode emails you when it needs you, and your reply wakes the session.",
        epilog=EXAMPLES,
        formatter_class=layout,
    )
    parser.add_argument("--version", action="version", version=f"afk {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")

    def command(name: str, module: str, summary: str, *examples: str) -> argparse.ArgumentParser:
        epilog = "\n  ".join(("examples:", *examples)) if examples else None
        added = commands.add_parser(
            name, help=summary, description=summary, epilog=epilog, formatter_class=layout
        )
        added.set_defaults(module=module)
        return added

    command("on", "control", "switch email mode on: you are away")
    command("off", "control", "switch email mode off: you are back")
    status = command("status", "status", "show the mode, the mailbox link and what waits")
    status.add_argument("--json", action="store_true", help="print it as JSON")
    command("install", "install", "put the plugin and its commands into opencode")
    command("uninstall", "install", "take them out again; config and state stay")
    daemon = command("daemon", "daemon", "run the daemon in the foreground")
    daemon.add_argument("--detach", action="store_true", help="start it in the background instead")
    command("stop", "control", "stop the daemon until /afk, `afk on` or opencode's next start")
    read = command("read", "read", "print the new text of a mail", "afk read reply.eml")
    read.add_argument("file", metavar="FILE.eml", help="a raw mail, or - for standard input")
    demo = command("demo", "demo", "run the main job on local servers", "afk demo --reply 2")
    demo.add_argument("--reply", metavar="TEXT", help="answer with this, not from the keyboard")
    return parser


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    if not arguments.command:
        parser.print_help()
        return
    try:
        run = getattr(import_module(f"afk.cli.{arguments.module}"), arguments.command)
        sys.exit(run(arguments))
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        sys.stderr.close()  # the reader has gone, as `head` does
    except (AfkError, OSError) as error:
        sys.exit(f"afk: {error}")
