import asyncio
import json
import re
from base64 import b64encode
from hashlib import sha512
from pathlib import Path

import pytest

from afk import paths
from afk.config import Settings
from afk.letter import Block, Choice, Enclosure, Letter
from afk.mail import access
from afk.messages import Messages
from afk.relay.letters.masks import PORTION, Masks
from afk.relay.letters.privacy import Privacy
from afk.sandbox.smtp import text_of
from afk.text import one_line

RUN = "q7Zt4Kp9Xw2Lm8Rb5Nc3Vd6Hy1Jf0GsA"
KEY = "gh" + "p_" + RUN
OWN = "Tr0ub;4dor &3 horse"
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
LINE = b64encode(sha512(b"line").digest()).decode()[:64]
mask = Masks([OWN]).text


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("密钥sk-" + "ant-", RUN, " ok"),
        ("x\\nAK" + "IA", RUN[:16].upper(), " ok"),
        ("ey" + "J", f"{RUN}.{RUN}.{RUN}", " ok"),
        ('curl -H "Authorization: Bearer ', RUN, '" ok'),
        ("psql postgres://me:", RUN, "@db/shop"),
        ("login ", OWN, " ok"),
        (f"{BEGIN}\n+", RUN * 2, f"\n+{END}"),
    ],
)
def test_a_key_is_masked_wherever_it_is_cut(before, secret, after):
    whole = before + secret + after
    assert mask(whole) in [f"{before}{secret[:shown]}•••{after}" for shown in range(5)]
    for limit in range(len(before) + 14, len(whole)):
        assert secret[4:9] not in mask(one_line(whole, limit))


@pytest.mark.parametrize(
    "words",
    [
        f"commit {sha512(b'').hexdigest()[:40]} 123e4567-e89b-12d3-a456-426614174000 ses_{RUN}",
        "Bearer $GITHUB_TOKEN_FOR_CI, Bearer YOUR_ACCESS_TOKEN_HERE, sk-" + "x" * 30,
        "https://me:$PASSWORD@host https://me:password@host http://localhost:3000",
        "npm_config_registry_mirror sk-delete-the-production-db api_key = settings.openai_api_key",
        "skopeo inspect docker://alpine:latest",
        "echo Bearer /home/someone/projects/important-things",
        f"{BEGIN}\nrm -rf /home/me\n{'/' * 50}sbin/shutdown\nreboot\n{END}",
    ],
)
def test_what_is_no_key_stays(words):
    assert mask(words) == words


@pytest.mark.parametrize("act", [";reboot;", "$(reboot)", "`reboot`", "/etc/passwd", "|sh", " rm "])
def test_a_mask_hides_nothing_that_a_shell_acts_on(act):
    for dress in (KEY + "{}", "https://me:abc{}@host", f"Bearer {RUN}{{}}", f"{BEGIN}\n{LINE}{{}}"):
        assert act in mask(dress.format(act))


@pytest.mark.parametrize("password", ["pa$$w0rd", "$3cr3t!", "a;b(c)#d?e*", "p@ss&word"])
def test_a_mail_that_asks_nothing_hides_all_of_a_urls_password(desk, password):
    url = f"postgres://me:{password}@db/shop"
    desk.report("failed", problem=f"{url} refused")
    [error] = desk.mails()
    assert re.search(r"postgres://me:.?•••@db/shop refused", text_of(error))
    assert password[2:] not in error["Subject"] + text_of(error, "html")


def test_a_mail_that_asks_shows_what_a_urls_password_would_run(desk):
    command = "psql postgres://me:hunter2$(reboot)@db"
    desk.report(prompts=[{"kind": "permission", "id": "1", "action": "bash", "command": command}])
    assert "psql postgres://me:h•••$(reboot)@db" in text_of(desk.mails()[0])


@pytest.mark.parametrize("name", ["$PASSWORD", "${db.pass}", "{password}", "<secret>", "$(pass)"])
def test_what_stands_for_a_password_stays_in_any_mail(name):
    words = f'https://me:{name}@host "http://host:80","me@host" http://host:80?to=me@host'
    assert Masks([], asks=False).text(words) == words


def test_a_long_text_is_masked_as_its_parts_are():
    part = f"a {KEY}\nBearer {RUN}\n{BEGIN}\n{LINE}\n{LINE}\n-----END PRIVATE KEY-----\n"
    assert RUN not in mask(part) and mask(part * 1000) == mask(part) * 1000


def test_a_key_is_masked_at_any_place_in_a_long_line():
    keys = f' "Authorization": "Basic {RUN}" {KEY * 3} x{KEY}'
    for length in range(PORTION - len(keys), PORTION + 2):
        assert mask("." * length + keys) == "." * length + mask(keys)


def test_a_letter_is_masked_in_a_copy_that_says_so(tmp_path):
    (file := tmp_path / "log").write_bytes(b"caf\xe9 " + KEY.encode())
    choice = Choice(label=KEY, detail=KEY, answer="1", link=f"mailto:{KEY}")
    letter = Letter(
        want="Idle",
        topic=KEY,
        blocks=[Block(kind="options", text=KEY, choices=[choice])],
        enclosures=[Enclosure(name="a", text=KEY), Enclosure(name="b", path=str(file))],
    )
    masked, subject = Masks([]).mail(say := Messages(), letter, KEY)
    assert subject == "ghp_•••" and letter.topic == KEY
    assert masked.model_dump_json().count(RUN) == 1 and masked.choices[0].link == choice.link
    assert masked.hint == say("sending.masked")
    assert Path(masked.enclosures[1].path).read_bytes() == b"caf\xe9 " + subject.encode()
    plain = Letter(want="Idle", topic="Done", blocks=[])
    assert Masks([]).mail(say, plain, "Done") == (plain, "Done")


def test_what_a_command_gave_is_still_secret_after_a_reload(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "config_file", lambda: tmp_path / "afk.json")
    monkeypatch.setattr(paths, "state_dir", lambda: tmp_path / "state")
    server = {"host": "127.0.0.1"}
    config = {"email": "me@example.org", "imap": server, "smtp": server}
    paths.config_file().write_text(json.dumps(config | {"passwordCommand": ["echo", OWN]}))
    settings = Settings()
    asyncio.run(access.credential(settings.config.imap))
    assert settings.config == Settings().config
    paths.config_file().write_text(json.dumps(config | {"password": "another one"}))
    assert settings.refresh()
    assert Privacy(str(tmp_path), settings.config).hides_text(f"a {OWN} b")


def test_no_part_of_a_sent_mail_holds_a_key(daemon):
    mail = daemon.ask(daemon.client(), f"Use {KEY}?", question=f"{KEY} or {daemon.secret}?")
    parts = [part.get_content() for part in mail.walk() if not part.is_multipart()]
    for words in (mail["Subject"], *parts):
        assert "ghp_•••" in words and RUN not in words and daemon.secret not in words
    assert all(Messages()("sending.masked") in part for part in parts)
