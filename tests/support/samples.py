"""One of each kind of mail, as the relay writes it."""

from afk.clock import MINUTE
from afk.relay.letters import agent
from tests.support.bench import SESSION, SHOP

CONTEXT = """Orders live in memory, so a restart **loses** them.

| | SQLite | PostgreSQL |
|---|---|---|
| Set-up | none | a server |
| Writers | one at a time | many |

```diff
-orders = {}
+orders = Store("shop.db")
```"""
DIFF = (
    "Index: cart.py\n=======\n--- a/cart.py\n+++ b/cart.py\n@@ -1,3 +1,3 @@\n def total(items):\n"
)
DIFF += "-    return sum(items)\n+    return round(sum(items), 2)\n"
COLOURS = [{"label": "Red", "description": "Stands out"}, {"label": "Blue", "description": "Calm"}]
TODOS = [
    {"text": "Write the migration", "status": "completed"},
    {"text": "Run it", "status": "pending"},
]


def every_kind(desk):
    def stop(activity="working", after=0, **report):
        desk.report(activity, title="Storage for the shop", agent="build", **report)
        return desk.mails(after)[-1]

    def answer_to(mail, text, **headers):
        desk.reply(mail, text, **headers)
        return desk.mails()[-1]

    def permission(name, **more):
        return stop(prompts=[{"kind": "permission", "id": name} | more])

    def questions(name, *texts):
        asked = [{"text": text, "options": COLOURS} for text in texts]
        return stop(prompts=[{"kind": "question", "id": name, "questions": asked}])

    desk.report(title="Storage for the shop")
    options, advice = ["SQLite", "PostgreSQL"], "SQLite: there is only one server."
    mails = {
        "decision": desk.decision(
            "Which database?", "Where should orders be stored?", CONTEXT, options, advice
        )
    }
    mails["command"] = permission(
        "1",
        action="bash",
        command="rm -rf build && npm run migrate -- --force --env=production",
        always=["rm *", "npm run *"],
        description="Rebuild and run the migration",
        said="The old build still has the **previous** schema.",
    )
    mails["unclear"] = answer_to(mails["command"], "yes?")
    mails["held"] = answer_to(mails["command"], "yes", Authentication_Results="mx; spf=fail")
    mails["status"] = answer_to(mails["command"], "/status")
    mails["help"] = answer_to(mails["command"], "/help")
    mails["edit"] = permission(
        "2",
        action="edit",
        targets=["cart.py"],
        changes=[{"path": f"{SHOP}/cart.py", "diff": DIFF}],
        always=["*"],
    )
    outside = {"targets": ["/etc/nginx/*"], "details": {"parentDir": "/etc/nginx"}}
    mails["outside"] = permission(
        "5", action="external_directory", always=["/etc/nginx/*"], **outside
    )
    fetch = {"kind": "permission", "id": "6", "action": "webfetch", "always": ["*"]}
    fetch |= {"targets": ["https://example.com/docs"], "details": {"format": "markdown"}}
    test = {"kind": "permission", "id": "7", "action": "bash", "command": "npm test"}
    mails["several"] = stop(prompts=[test, fetch])
    mails["late"] = answer_to(mails["command"], "yes")
    mails["question"] = questions("3", "Which colour for the `Buy` button?")
    mails["questions"] = questions("4", "Which colour for links?", "And for the header?")
    mails["error"] = stop("failed", problem="Your credit balance is too low.")
    mails["retry"] = stop(
        "retrying", 3 * MINUTE, problem="Rate limited", nextTry=desk.now + 9 * MINUTE
    )
    call = {"tool": "bash", "what": "npm run dev", "since": desk.now}
    mails["silent"] = stop(after=11 * MINUTE, running=[call])
    desk.relay.outbox.update(
        SESSION, agent.update(desk.settings.text, "Tests pass", "All **212** do.")
    )
    mails["update"] = desk.mails()[-1]
    desk.relay.asks.end_decisions(SESSION, "answer")
    last = "## Done\n\n1. Added `Store`\n2. Moved [orders](https://example.com/orders) to it"
    last += "\n\n> Not yet run on production."
    mails["pause"] = stop("idle", 2 * MINUTE, lastText=last, todos=TODOS)
    desk.report(title="Storage for the shop")
    desk.relay.clients.leave(desk.client)
    mails["gone"] = desk.mails(after=MINUTE)[-1]
    return mails
