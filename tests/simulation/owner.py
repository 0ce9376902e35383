"""The owner, who comes and goes and answers late, twice or never; and others who write."""

from dataclasses import dataclass

from afk.clock import HOUR, MINUTE, SECOND
from tests.simulation.daemon import ADDRESS, Unavailable
from tests.simulation.servers import Mail
from tests.simulation.sessions import Session
from tests.simulation.timeline import sleep

ANSWERS = {
    "Allow?": {
        "/yes": 8,
        "/yes 1": 1,
        "/always": 1,
        "no, use the other one": 3,
        "yes, but not yet": 1,
    },
    "Decide": {"/pick 1": 5, "neither, try green": 5},
    "Stalled": {"/stop": 6, "are you there?": 4},
    "Confirm": {"/yes": 8, "/no": 1},
}
USUAL_ANSWERS = {"carry on": 10}
COMMANDS = {"/stop": 0.6, "/status": 0.5, "/new tidy up": 0.3, "/new @blog tidy up": 0.2}
COMMANDS |= {"/plan think": 0.3, "/model gpt go on": 0.2, "/afk": 0.1, "/stauts": 0.1}
RESPONDERS_WORDS = "Thanks. Your ticket is"
MOST_REPLIES = 15
GRANTS = {"/yes 1": "once", "/yes": "once", "/always": "always"}


@dataclass
class Reply:
    at: int
    to: Mail
    words: str
    mark: str  # on its second line, so that it can be followed


class Owner:
    def __init__(self, world):
        self.world, self.random = world, world.random
        self.away_since = None
        self.replies = []
        self.has_auto_responder = False
        self._seen = set()

    async def live(self):
        while not self.world.is_winding_down:
            for _ in range(self.random.randint(1, 2)):
                self._use_the_keyboard()
                await sleep(self.world.some_time(SECOND, 5 * MINUTE))
            await self._switch("on")
            await sleep(self.random.randint(HOUR, 16 * HOUR))
            if not self.world.is_winding_down:
                await self._switch("off")

    async def _switch(self, mode):
        self.away_since = None
        while True:
            try:
                self.world.daemon.ask(lambda relay: relay.away.switch(mode))
                break
            except Unavailable:
                await sleep(MINUTE)
        self.world.note(f"the mode is {mode}")
        self.away_since = self.world.time.true_now() if mode == "on" else None

    def _use_the_keyboard(self):
        opencode = self.random.choice(self.world.opencodes)
        opencode.launch()
        mains = [one for one in opencode.sessions.values() if one.main is one]
        session = self.random.choice([*mains, None]) or Session(self.world, opencode)
        self.world.note(f"the owner types in {session.id}")
        if prompts := [(one, prompt) for one in session.family for prompt in one.report.prompts]:
            asker, prompt = prompts[0]
            asker.answer(prompt.id)
        else:
            session.abort()
            session.change(typed_at=self.world.time.now())
            session.start()

    def receive(self, mail):
        if mail.message_id in self._seen:
            return
        self._seen.add(mail.message_id)
        if self.has_auto_responder:
            self.world.spawn(self._respond_automatically(mail))
        if self.random.random() < 0.03:
            self.world.note("a stranger says yes")
            self._post(mail, "/yes", sender="stranger@example.test")
        if mail.shows(RESPONDERS_WORDS):
            return  # they never confirm what they did not write
        odds = (7, 2, 0.3) if mail.want in ("Notice", "Update") else (2.5, 6, 1.2)
        for _ in range(self.random.choices((0, 1, 2), odds)[0]):
            self.world.spawn(self._answer_sometime(mail))

    async def _answer_sometime(self, mail):
        await sleep(self.world.some_time(5 * SECOND, 6 * HOUR))
        if not self.world.is_winding_down and len(self.replies) < MOST_REPLIES:
            answers = ANSWERS.get(mail.want, USUAL_ANSWERS) | COMMANDS
            words = self.random.choices(list(answers), list(answers.values()))[0]
            self.reply(
                mail, words, self.random.choices(("watched", "archive", "junk"), (18, 1, 1))[0]
            )

    def reply(self, mail, words, folder="watched"):
        reply = Reply(self.world.time.true_now(), mail, words, self.world.mark("reply"))
        self.world.note(f"the owner writes {words!r} {reply.mark} ({folder}) to: {mail.subject}")
        self.replies.append(reply)
        self.world.faults.tempt()
        self._post(mail, f"{words}\n{reply.mark}", folder=folder)

    async def _respond_automatically(self, mail):
        """It bears no sign of what it is, and never writes the same twice."""
        await sleep(self.world.some_time(SECOND, MINUTE))
        self.world.note(f"the auto-responder answers: {mail.subject}")
        self._post(mail, f"{RESPONDERS_WORDS} {self.world.name('T')}.")

    def _post(self, mail, text, sender=ADDRESS, folder="watched"):
        self.world.mailbox.put(mail.reply(text, sender, self.world.name("id")), folder)
