"""The command line. Each command's module is imported only when it runs."""

import argparse
import io
import sys
from importlib import import_module

from afk import __version__
from afk.errors import AfkError

EXAMPLES = """\
examples:
  afk setup              connect a mailbox and install the plugin
  afk demo               see it work, with no account and no model key
  afk on                 leave; the same as /afk in opencode
  afk status             what is watched, open and waiting
  afk doctor             find out why no mail comes
"""


def _wait_flag(parser: argparse.ArgumentParser) -> None:
    explained = "how long to wait for the reply to the test mail (default: 300)"
    parser.add_argument("--wait", type=float, default=300, metavar="SECONDS", help=explained)


def _setup_flags(setup: argparse.ArgumentParser) -> None:
    given = setup.add_argument_group("with any of these, nothing is asked")
    for flag, value, explained in (
        ("--email", "ADDRESS", "the mailbox that afk uses"),
        ("--recipient", "ADDRESS", "where its mail goes (default: the same address)"),
        ("--allow", "ADDRESS", "another address of yours whose replies count"),
        ("--password-stdin", None, "read the password from standard input"),
        ("--password-command", "COMMAND", "a shell command that prints the password"),
        ("--token-command", "COMMAND", "a shell command that prints an OAuth2 token"),
        ("--provider", "NAME", "who hosts a domain of your own, such as gmail"),
        ("--imap", "HOST[:PORT]", "for a provider that afk does not know"),
        ("--smtp", "HOST[:PORT]", "likewise"),
        ("--user", "NAME", "the login, if it is not the address"),
        ("--ca-file", "FILE", "the certificate of your own server or bridge"),
        ("--language", "en|zh-CN", "of afk's mail"),
        ("--token-only", None, "if the test reply is held, accept its address on the token alone"),
    ):
        if value:
            given.add_argument(flag, metavar=value, help=explained)
        else:
            given.add_argument(flag, action="store_true", help=explained)
    setup.add_argument("--no-test", action="store_true", help="send no test mail")
    _wait_flag(setup)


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
            name,
            allow_abbrev=False,
            help=summary,
            description=summary,
            epilog=epilog,
            formatter_class=layout,
        )
        added.set_defaults(module=module)
        return added

    _setup_flags(
        command(
            "setup",
            "setup",
            "connect a mailbox, install the plugin and test both",
            "afk setup",
            "pass show mail | afk setup --email me@gmail.com --password-stdin",
            "afk setup --recipient phone@example.org --no-test",
        )
    )
    command("on", "control", "switch email mode on: you are away")
    command("off", "control", "switch email mode off: you are back")
    status = command("status", "status", "show the mode, the mailbox link and what waits")
    status.add_argument("--json", action="store_true", help="print it as JSON")
    doctor = command("doctor", "doctor", "check all that afk needs, and say how to fix it")
    doctor.add_argument("--send-test", action="store_true", help="also mail you and await a reply")
    _wait_flag(doctor)
    logs = command("logs", "logs", "show the daemon's log", "afk logs -f")
    logs.add_argument("-f", "--follow", action="store_true", help="keep showing new lines")
    logs.add_argument("-n", "--lines", type=int, default=200, help="how many (default: 200)")
    command("install", "install", "put the plugin and its commands into opencode")
    command("uninstall", "install", "take them out again; config and state stay")
    daemon = command("daemon", "daemon", "run the daemon in the foreground")
    daemon.add_argument("--detach", action="store_true", help="start it in the background instead")
    command("stop", "control", "stop the daemon until /afk, `afk on` or opencode's next start")
    read = command("read", "read", "print the new text of a mail", "afk read reply.eml")
    read.add_argument("file", metavar="FILE.eml", help="a raw mail, or - for standard input")
    read.add_argument("--sent", metavar="FILE.eml", help="afk's mail that it answers")
    demo = command("demo", "demo", "run the main job on local servers", "afk demo --reply 2")
    demo.add_argument("--reply", metavar="TEXT", help="answer with this, not from the keyboard")
    return parser


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for a terminal that is not UTF-8
    parser = _parser()
    arguments, unknown = parser.parse_known_args()
    if unknown:  # only the first word: what follows --password must not be echoed
        parser.error(f"unrecognized argument: {unknown[0].partition('=')[0]}")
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
