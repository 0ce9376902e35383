"""One of each kind of mail, as the relay writes it."""

from afk.clock import MINUTE
from tests.support.bench import SESSION

CONTEXT = """Orders live in memory, so a restart **loses** them.

| | SQLite | PostgreSQL |
|---|---|---|
| Set-up | none | a server |
| Writers | one at a time | many |

```diff
-orders = {}
+orders = Store("shop.db")
```"""
DIFF = "--- a/cart.py\n+++ b/cart.py\n@@ -1,3 +1,3 @@\n def total(items):\n"
DIFF += "-    return sum(items)\n+    return round(sum(items), 2)\n"
COLOURS = [{"label": "Red", "description": "Stands out"}, {"label": "Blue", "description": "Calm"}]
TODOS = [
    {"text": "Write the migration", "status": "completed"},
    {"text": "Run it", "status": "pending"},
]


def every_kind(desk):
    def stop(activity="working", after=0, **report):
        desk.report(activity, title="Storage for the shop", **report)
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
    )
    mails["unclear"] = answer_to(mails["command"], "yes?")
    mails["held"] = answer_to(mails["command"], "yes", Authentication_Results="mx; spf=fail")
    mails["status"] = answer_to(mails["command"], "/status")
    mails["help"] = answer_to(mails["command"], "/help")
    mails["edit"] = permission(
        "2",
        action="edit",
        targets=["cart.py"],
        changes=[{"path": "cart.py", "diff": DIFF}],
        always=["*"],
    )
    mails["late"] = answer_to(mails["command"], "yes")
    mails["question"] = questions("3", "Which colour for the `Buy` button?")
    mails["questions"] = questions("4", "Which colour for links?", "And for the header?")
    mails["error"] = stop("failed", problem="Your credit balance is too low.")
    mails["retry"] = stop(
        "retrying", 3 * MINUTE, problem="Rate limited", nextTry=desk.now + 9 * MINUTE
    )
    desk.relay.asks.end_decisions(SESSION, "answer")
    last = "## Done\n\n1. Added `Store`\n2. Moved [orders](https://example.com/orders) to it"
    last += "\n\n> Not yet run on production."
    mails["pause"] = stop("idle", 2 * MINUTE, lastText=last, todos=TODOS)
    return mails
