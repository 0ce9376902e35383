from afk.sandbox.processes import wait_for
from tests.support.opencode1 import Opencode
from tests.support.released import start_current, tap
from tests.support.world import World, decision


def test_the_released_plugin_in_a_running_opencode_works_with_the_current_daemon(
    released, tmp_path
):
    with World(tmp_path, Opencode) as world:
        home = world.home
        home.configure(tuning={"clientGraceMs": 60_000})  # a stopped plugin retries each second
        with released.daemon(home):
            assert home.afk("install").returncode == 0
            assert str(released.package) in (home.config_dir / "plugins/afk.js").read_text()
            world.opencode.start()
            world.open(world.project)
            home.switch("on")
            session = world.session(
                Opencode.shell("touch allowed"),
                decision(options=["SQLite", "Postgres"]),
                "I wait.",
                Opencode.shell("touch never"),
            )
            session.prompt("go")
            permission = session.mail("touch allowed")
            home.settle()
        start_current(home)
        wait_for(lambda: world.clients(world.project), "the plugin's return")

        tap(home, permission, "Allow")
        asked = session.mail("Which database?")
        session.finish(3)
        assert (world.project / "allowed").exists() and len(session.mails("Allow?")) == 1

        home.reply(asked, "Postgres, with backups")
        session.hears("Postgres, with backups")

        home.reply(session.mail("touch never"), "/stop")
        wait_for(lambda: not (session.is_busy() or session.asks()), "the stop")
        assert session.times_told("Postgres, with backups") == 1
        assert len(session.requests) == 4 and not (world.project / "never").exists()
        assert home.status()["daemon"]["pid"] == home.process.pid
