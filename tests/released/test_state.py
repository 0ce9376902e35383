"""The current daemon on a state folder that the released one left in the middle of things."""

import json
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from afk.sandbox.imap import Pymap
from afk.sandbox.mail_app import reply_to
from afk.sandbox.processes import wait_for
from afk.sandbox.smtp import SmtpServer
from tests.support.bench import Bench
from tests.support.released import start_current, tap

PERMISSION = {"kind": "permission", "id": "per_1", "action": "bash", "command": "make deploy"}
COLOUR = {"text": "Colour?", "options": [{"label": "Red"}, {"label": "Blue"}]}
QUESTION = {"kind": "question", "id": "que_1", "questions": [COLOUR]}


class Case:
    """One session, with a client and a directory of its own."""

    def __init__(self, home, name, activity="working", **facts):
        self.home, self.id, self.directory = home, f"ses_{name}", f"/nowhere/{name}"
        self.client = home.client(self.directory)
        self.facts = self.client.session(self.id, activity, **facts)
        self.client.report(self.facts)
        self.has_quit = False

    def quit(self):
        self.client.close()
        self.has_quit = True

    def reconnect(self):
        """After a quit it reports nothing, so the daemon must remember the session."""
        self.client = self.home.client(self.directory, name=self.client.id)
        if not self.has_quit:
            self.client.report(self.facts)

    def mail(self, *words):
        return self.home.smtp.wait_for(f"[omo:{self.id}.", *words)

    def mails(self):
        """The first word of each subject."""
        return [m["Subject"].split()[0] for m in self.home.smtp.matching(f"[omo:{self.id}.")]

    def notify(self, message):
        self.client.tool(self.facts, "notify_user", subject="Progress", message=message)

    def gets_nothing_more(self):
        self.home.write("sentinel", self.id)
        return self.client.take()["body"] == "sentinel"


class Upgraded:
    def __init__(self, home, released):
        self.home = home
        tuning = {"pauseNotifyCooldownMs": 50, "clientGraceMs": 600_000, "waitNotifyMs": 600_000}
        home.configure(tuning=tuning)
        with released.daemon(home):
            self._get_busy()
            self.released_status = self._status()
        home.smtp.open()
        start_current(home)
        for case in [one for one in vars(self).values() if isinstance(one, Case)]:
            case.reconnect()
        Case(home, "sentinel", "idle").mail("Idle")  # any repeat was due before this one
        self.status = self._status()
        home.settle()

    def _get_busy(self):
        home = self.home
        home.switch("on")
        self.decision = Case(home, "decision")
        home.ask(self.decision.client, session=self.decision.id, options=["SQLite", "Postgres"])
        self.permission = Case(home, "permission", prompts=[PERMISSION])
        self.question = Case(home, "question", prompts=[QUESTION])
        self.idle = Case(home, "idle", "idle", lastText="All done.")

        self.held = Case(home, "held")
        home.write("doubtful", self.held.id, Authentication_Results="mx.example.test; spf=fail")

        self.acked = Case(home, "acked")
        self.acked_reply = home.mail("only once", self.acked.id)
        home.imap.deliver(self.acked_reply)
        self.acked.client.take()

        self.waiting = Case(home, "waiting")
        self.waiting.notify("Send the log.")
        self.waiting.quit()
        reply = reply_to(self.waiting.mail("Send the log."), "here it is")
        reply.add_attachment("disk full\n", filename="build.txt")
        home.imap.deliver(reply.as_bytes())

        self.new = Case(home, "new")
        self.new.quit()
        home.settle(home.write("/new write the docs", self.new.id))

        for case in (self.permission, self.question, self.idle, self.held):
            case.mail()
        home.settle()
        home.smtp.close()
        self.queued = Case(home, "queued")
        self.queued.notify("All tests pass.")
        assert home.status()["outbox"]["queued"] == 1 and not self.queued.mails()

    def _status(self):
        self.home.write("from a stranger", From="stranger@example.org")
        wait_for(self.home.refusals, "a refused mail")
        return json.loads(self.home.afk("status", "--json").stdout)


@pytest.fixture(scope="module")
def after(released, tmp_path_factory):
    """Shared, so each test keeps to its own case."""
    with ExitStack() as stack:
        imap = stack.enter_context(closing(Pymap()))
        smtp = stack.enter_context(closing(SmtpServer(imap)))
        home = stack.enter_context(closing(Bench(tmp_path_factory.mktemp("home"), imap, smtp)))
        yield Upgraded(home, released)


def fields(value, trail=""):
    """The path of every field, with its type."""
    found = {f"{trail}: {type(value).__name__}"}
    if isinstance(value, dict):
        return found.union(*(fields(inner, f"{trail}.{key}") for key, inner in value.items()))
    if isinstance(value, list):
        return found.union(*(fields(inner, f"{trail}[]") for inner in value))
    return found


def test_status_keeps_every_field(after):
    assert all(after.released_status.values())  # an empty list would hide its fields
    assert fields(after.released_status) - fields(after.status) == set()


def test_the_mode_and_what_was_open_carry_over_and_nothing_is_damaged(after):
    for listing, count in (("asks", 4), ("waiting", 2)):
        old, new = after.released_status[listing], after.status[listing]
        assert len(old) == len(new) == count
        for entry in old:
            assert any(entry.items() <= kept.items() for kept in new), (entry, new)
    assert after.status["mode"] == "on" and not after.status["daemon"]["problem"]
    assert not list(after.home.state_dir.rglob("*.damaged-*"))


def test_a_decision_is_answered_by_its_button(after):
    case = after.decision
    tap(after.home, case.mail("Decide"), "Postgres")
    delivery = case.client.take()
    assert (delivery["sessionID"], delivery["body"]) == (case.id, "Postgres")
    assert case.mails() == ["Decide"]
    after.home.ask(case.client, session=case.id)  # refused while the first is open


def test_a_permission_is_allowed_by_its_button_and_not_mailed_again(after):
    case = after.permission
    tap(after.home, case.mail("make deploy"), "Allow")
    answer = case.client.take()["answer"]
    assert (answer["sessionID"], answer["promptId"]) == (case.id, "per_1")
    assert answer["decision"] == "once" and case.mails() == ["Allow?"]


def test_a_question_is_answered_by_number_and_not_mailed_again(after):
    case = after.question
    after.home.reply(case.mail("Colour?"), "2")
    answer = case.client.take()["answer"]
    assert (answer["promptId"], answer["answers"]) == ("que_1", [["Blue"]])
    assert case.mails() == ["Question"]


def test_a_held_reply_is_released_by_its_button(after):
    case = after.held
    assert not case.client.deliveries
    tap(after.home, case.mail("Confirm"), "Yes, I sent it")
    assert case.client.take()["body"] == "doubtful" and case.gets_nothing_more()


def test_a_waiting_reply_arrives_once_with_its_file(after):
    delivery = after.waiting.client.take()
    [file] = delivery["files"]
    assert delivery["body"] == "here it is" and "disk full" in "".join(delivery["texts"])
    assert Path(file["path"]).read_text() == "disk full\n"
    assert after.waiting.gets_nothing_more()


def test_a_waiting_new_is_offered_for_its_directory(after):
    case = after.new
    delivery = case.client.next()
    assert (delivery["command"], delivery["body"]) == ("new", "write the docs")
    assert delivery["directory"] == case.directory and case.client.claim(delivery)
    assert case.client.post("/ack", delivery, created=case.client.session("ses_made"))[0] == 200
    after.home.smtp.wait_for("[omo:ses_made.", "write the docs")


def test_a_queued_mail_is_sent_once(after):
    after.queued.mail("All tests pass.")
    assert after.queued.mails() == ["Update"]


def test_an_acked_reply_is_not_repeated_even_if_its_mail_comes_again(after):
    after.home.imap.deliver(after.acked_reply)
    assert after.acked.gets_nothing_more()


def test_an_idle_mail_is_not_repeated_and_can_be_answered(after):
    case = after.idle
    after.home.reply(case.mail("All done."), "go on")
    assert case.client.take()["body"] == "go on" and case.mails() == ["Idle"]


def test_the_released_afk_off_counts_though_no_daemon_ran(released, home):
    with released.commands(home):
        home.start()
    home.switch("on")
    home.stop()
    with released.commands(home):
        assert "not running" in home.afk("off").stdout
    start_current(home)
    assert home.status()["mode"] == "off"
