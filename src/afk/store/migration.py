"""Rewrites the rows of a format 1 ledger as format 2."""

import json
import re
from contextlib import suppress
from typing import Any

from afk.store.copies import Entry
from afk.store.ledger import Ledger, Table
from afk.store.records import Ask, OpenPrompt, PromptAsk, Session

Row = dict[str, Any]


def _pending(row: Row) -> Row:
    pending = Entry.model_validate(row["delivery"]).pending()
    if pending.lease and row["namedClaimant"]:
        pending.lease.client = pending.lease.instance
    return row | pending.wire() | {"decides": row["decides"], "told": row["told"]}


def _sent(row: Row) -> Row:
    for block in row["letter"]["blocks"]:  # a button held the agent's text, and line breaks
        for number, choice in enumerate(block["choices"] if block["kind"] == "options" else (), 1):
            form = re.match(r"(?:Q\d+: \n)*Q(\d+): .", choice["answer"])
            choice["answer"] = f"/pick {form[1]}.{number}" if form else f"/pick {number}"
    return row | {"gitSummary": row.get("survey")}


def _ask(row: Row) -> Row:
    outcome = row["outcome"]
    if held := row.get("held"):
        held["message"] = Entry.model_validate(held.pop("delivery")).pending().message.wire()
    row["mail"] = "" if row["key"].startswith("registered:") else row["key"]
    return row | {
        "decision": {
            "registered": row["key"].startswith("registered:"),
            "endedByOtherText": outcome == "aside",
        },
        "permission": {"verdict": outcome or None},
        "probe": {"doubt": outcome},
    }.get(row["kind"], {})


def _session(row: Row) -> Row:
    kind, _, since = row["told"].partition(" ")
    told = [{"kind": kind, "since": int(since)}] if kind else []
    renamed = {"quickReply": row["echo"], "quickReplies": row["echoes"]}
    return row | renamed | {"told": told, "seenAt": row["at"], "outputAt": row["at"]}


def from_format_1(ledger: Ledger) -> None:
    """Fields that are left over mean nothing, and go at each row's next write."""
    rewrites = {"pending": _pending, "sent": _sent, "asks": _ask, "sessions": _session}
    for table, rewrite in rewrites.items():
        for (key,) in ledger.run(f"SELECT key FROM {table}"):
            [(body,)] = ledger.run(f"SELECT body FROM {table} WHERE key = ?", key)
            with suppress(ValueError, KeyError, TypeError):  # a damaged row is set aside when read
                row = rewrite(json.loads(body))
                update = f"UPDATE {table} SET body = ?, at = ? WHERE key = ?"
                ledger.run(update, json.dumps(row), row["at"], key)
    sessions = Table[Session](ledger, "sessions", Session)
    _move_prompts(sessions, Table(ledger, "prompts", OpenPrompt))
    _link_prompts(Table(ledger, "asks", Ask), sessions)


def _move_prompts(sessions: Table[Session], prompts: Table[OpenPrompt]) -> None:
    for session in sessions.find():
        for prompt in session.report.prompts:
            session.prompts_since[prompt.id] = session.at
            prompts.put(session.open_prompt(prompt))
        if session.has_prompts:
            session.report.prompts = []
            sessions.put(session)


def _link_prompts(asks: Table[Ask], sessions: Table[Session]) -> None:
    for ask in asks.find(state="answered") + asks.find(state="open"):
        if not (isinstance(ask, PromptAsk) and (session := sessions.get(ask.prompt_session))):
            continue
        if ask.prompt_id in session.prompts_since:
            session.prompt_asks[ask.prompt_id] = ask.key
            sessions.put(session)
