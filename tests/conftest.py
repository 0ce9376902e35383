import gc
import os
from contextlib import closing, suppress
from unittest import mock

import pytest
from hypothesis import settings

from afk.sandbox.imap import Pymap
from afk.sandbox.smtp import SmtpServer
from tests.simulation.shortcuts import PARSED_HEADERS, shortcuts
from tests.support.bench import Bench
from tests.support.desk import Desk
from tests.support.dovecot import Dovecot
from tests.support.proxy import Proxy
from tests.support.world import World

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--imap", choices=("pymap", "dovecot"), default="pymap")
    parser.addoption("--opencode", choices=("1", "2"), default="1", help="for tests/client")
    parser.addoption("--apps", action="store_true", help="collect tests/apps: real mail apps")
    parser.addoption("--trials", type=int, default=4, help="kills in the crash test")


def pytest_ignore_collect(collection_path, config):
    wanted = {"test_opencode2.py": config.option.opencode == "2", "apps": config.option.apps}
    return None if wanted.get(collection_path.name, True) else True


def pytest_collection_modifyitems(items):
    for item in items:
        if "imap" in item.fixturenames:
            item.add_marker("mailbox")
    # The slowest first, so that no worker is left with one of them at the end.
    items.sort(key=lambda item: "own_world" not in item.fixturenames)


def pytest_collection_finish():
    gc.freeze()  # or each full collection would go through every module and test


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """A wait that ran out says little by itself, so a failure shows what the daemon did."""
    report = yield
    if report.failed:
        used = (
            getattr(one, "home", one)
            for one in item.funcargs.values()
            if isinstance(one, World | Bench)
        )
        for home in set(used):
            subjects = [str(mail["Subject"]) for mail in home.smtp.mails[-10:]]
            report.sections.append(("the last mails", "\n".join(subjects)))
            with suppress(OSError):
                report.sections.append(("the end of the daemon's log", home.log()[-3000:]))
    return report


@pytest.fixture(autouse=True)
def _away_from_the_real_home(monkeypatch, tmp_path):
    for name in os.environ:
        if name.startswith(("AFK_", "XDG_", "OPENCODE_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".local/state"))
    monkeypatch.setenv("OPENCODE_CONFIG_DIR", str(tmp_path / ".config/opencode"))


@pytest.fixture(scope="session", autouse=True)
def _headers_parsed_once():
    with mock.patch(*PARSED_HEADERS):
        yield


@pytest.fixture(scope="session")
def dovecot():
    with closing(Dovecot()) as server:
        yield server


@pytest.fixture
def imap(request):
    on_dovecot = request.config.option.imap == "dovecot"
    with closing(request.getfixturevalue("dovecot").mailbox() if on_dovecot else Pymap()) as server:
        yield server


@pytest.fixture
def smtp(imap):
    with closing(SmtpServer(imap)) as server:
        yield server


@pytest.fixture
def home(tmp_path, imap, smtp):
    """Configured, with no daemon yet."""
    with closing(Bench(tmp_path, imap, smtp)) as bench:
        yield bench


@pytest.fixture
def daemon(home):
    home.start()
    return home


@pytest.fixture
def proxy(home):
    with closing(Proxy(home.imap.port)) as between:
        home.configure(imap={"port": between.port})
        yield between


@pytest.fixture
def quickly():
    with shortcuts():
        yield


@pytest.fixture
def desk():
    with Desk() as relay:
        yield relay
