"""The mail provider: SMTP that may refuse, and a mailbox that may be out of reach."""

import asyncio
import quopri
import re
from collections import Counter
from dataclasses import dataclass
from email.header import decode_header, make_header
from email.parser import BytesParser

from afk.mail.errors import MailError, Rejected
from afk.mail.imap_syntax import Fetched
from tests.simulation.timeline import sleep


@dataclass(eq=False)
class Mail:
    """One of afk's, as the owner sees it."""

    at: int
    subject: str
    text: str
    message_id: str
    references: str

    @classmethod
    def parse(cls, data, at):
        message = BytesParser().parsebytes(data)
        plain = next(part for part in message.walk() if part.get_content_type() == "text/plain")
        subject = " ".join(str(make_header(decode_header(message["Subject"]))).split())
        text = plain.get_payload(decode=True).decode()
        return cls(at, subject, text, message["Message-ID"], message["References"])

    @property
    def want(self):
        return self.subject.split()[0]

    @property
    def session_id(self):
        return re.search(r"\[omo:(\w+)", self.subject)[1]

    @property
    def is_bare(self):
        """It says only that the session waits, as nothing more could be sent."""
        return "its email was refused" in self.subject

    def shows(self, mark):
        return mark in self.subject or mark in self.text

    def bounce(self, message_id):
        return (
            f"From: mailer-daemon@example.test\r\nMessage-ID: <{message_id}@example.test>\r\n"
            "Subject: Undelivered mail\r\n\r\n552 5.2.2 mailbox is full\r\n\r\n"
            f"From: afk\r\nSubject: {self.subject}\r\n"
        ).encode()

    def reply(self, text, sender, message_id):
        """As `sandbox.mail_app` would write it, in a tenth of the time."""
        quoted = "".join(f"> {line}\n" for line in self.text.splitlines())
        body = f"{text}\n\nOn Fri, 15 Jan 2027 at 09:00, afk <{sender}> wrote:\n{quoted}"
        head = (
            f"From: {sender}\r\nSubject: Re: {self.subject}\r\n"
            f"Message-ID: <{message_id}@example.test>\r\nIn-Reply-To: {self.message_id}\r\n"
            f"References: {self.references} {self.message_id}\r\n"
            "Content-Type: text/plain; charset=utf-8\r\n"
            "Content-Transfer-Encoding: quoted-printable\r\n\r\n"
        )
        return head.encode() + quopri.encodestring(body.encode())


class Smtp:
    def __init__(self, world):
        self.world = world
        self.is_down = self.bounces = False
        self.refusal = ""  # its answer to every mail
        self.accepted = []

    def check_link(self):
        if self.is_down:
            raise MailError("cannot reach the server")

    async def send(self, data):
        self.check_link()
        mail = Mail.parse(data, self.world.time.true_now())
        if self.refusal:
            self.world.note(f"smtp refuses: {mail.subject}")
            raise Rejected(self.refusal)
        if self.bounces:
            self.world.note(f"smtp bounces: {mail.subject}")
            self.world.time.call_later(
                5, self.world.mailbox.put, mail.bounce(self.world.name("id"))
            )
        else:
            self.world.note(f"smtp accepts: {mail.subject}")
            self.accepted.append(mail)
            self.world.owner.receive(mail)
        await sleep(500)  # a daemon that is killed now sends it again


class Mailbox:
    def __init__(self, world):
        self.world = world
        self.problem, self.refuses_login = "", False
        self.unread = []
        self.has_news = asyncio.Event()
        self._uids = Counter()

    def put(self, data, folder="watched"):
        self._uids[folder] += 1
        arrived = self.world.time.true_now() // 1000 * 1000
        self.unread.append(Fetched(self._uids[folder], len(data), arrived, data, True, folder))
        self.has_news.set()
