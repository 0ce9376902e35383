"""afk demo: the main job, on servers of its own."""

import signal
import smtplib
import sys
import tempfile
import textwrap
from argparse import Namespace
from contextlib import ExitStack, closing
from importlib.util import find_spec
from pathlib import Path

from afk.errors import AfkError
from afk.sandbox.model import Call, Model, Request
from afk.sandbox.processes import wait_for
lazy from afk.sandbox import imap, mail_app, smtp
lazy from afk.sandbox.home import Home
lazy from afk.sandbox.opencode import Opencode

TASK = "Add persistent storage to the shop."
DECISION = {
    "subject": "Which database?",
    "question": "Which database should the shop use?",
    "context": "Orders live in memory and are lost on restart. There is one server.",
    "options": ["SQLite", "PostgreSQL"],
    "recommendation": "SQLite, as it needs no set-up",
}


def _show(title: str, text: str = "") -> None:
    print(f"\n== {title}", flush=True)
    if text:
        print(textwrap.indent(text.strip(), "   "), flush=True)


def _go_on(request: Request) -> str:
    framed = "\n".join(request.texts("user")).rpartition("<<<BEGIN")[2]
    answer = framed.partition("\n")[2].rpartition("\n<<<END")[0]
    return f"Going on with your answer: {answer}"


def _typed_answer() -> str:
    try:
        while not (answer := input("\nYour reply: ").strip()):
            pass
    except EOFError:
        raise AfkError("no answer was typed; give one with --reply TEXT") from None
    return answer


def _run(running: ExitStack, answer: str | None) -> None:
    _show("Starting a mail server, a scripted model, the daemon and opencode")
    root = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="afk-demo-")))
    mailbox = running.enter_context(closing(imap.Pymap()))
    post = running.enter_context(closing(smtp.SmtpServer(mailbox)))
    model = running.enter_context(closing(Model()))
    home = running.enter_context(closing(Home(root, mailbox, post)))
    opencode = Opencode(home, model)
    running.callback(opencode.stop)
    (shop := home.root / "shop").mkdir()
    home.afk("install")
    home.start()
    opencode.start()

    session = opencode.create(shop, "Storage for the shop")
    model.scripts[session] = [Call("request_decision", DECISION), "I wait for your answer.", _go_on]
    _show("You type /afk, give the agent a task and leave", TASK)
    opencode.command(shop, session, "afk")
    opencode.prompt(shop, session, TASK)
    mail = post.wait_for("Which database")
    _show("A mail arrives", f"Subject: {mail['Subject']}\n\n{smtp.text_of(mail)}")
    wait_for(lambda: len(model.requests[session]) == 2 and not opencode.is_busy(shop, session))

    reply = mail_app.reply_to(mail, _typed_answer() if answer is None else answer)
    with smtplib.SMTP("127.0.0.1", post.port, local_hostname="localhost") as client:
        client.send_message(reply)
    _show("Your reply is sent over SMTP")

    def outcome() -> tuple[str, str] | None:
        *_, last = opencode.messages(shop, session)
        if len(model.requests[session]) > 2 and last["text"].startswith("Going on"):
            return "The session wakes", last["text"]
        answers = [m for m in post.mails[1:] if m["Auto-Submitted"]]  # as to /new or /help
        return ("afk answers by mail", smtp.text_of(answers[0])) if answers else None

    _show(*wait_for(outcome, "the reply to arrive"))


def demo(arguments: Namespace) -> int:
    if not (find_spec("pymap") and find_spec("aiosmtpd")):
        raise AfkError(
            'the demo needs the "demo" extra, opencode-afk[demo]. In a clone of afk, run '
            '`uv run afk demo`, or install with `uv tool install ".[demo]"`'
        )
    for number in (signal.SIGTERM, signal.SIGHUP):  # unwind, so that nothing is left running
        signal.signal(number, lambda *_: sys.exit(1))
    with ExitStack() as running:
        _run(running, arguments.reply)
    _show("Done. Everything is stopped and removed.")
    return 0
