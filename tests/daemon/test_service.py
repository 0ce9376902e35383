import shutil

from afk import __version__, paths
from afk.sandbox.imap import PASSWORD
from afk.sandbox.processes import wait_for
from afk.sandbox.smtp import text_of
from tests.support.bench import SESSION


def test_a_changed_config_applies_and_a_broken_edit_leaves_the_last_one_in_force(daemon):
    daemon.configure(allowList=["phone@example.org"])
    wait_for(lambda: "config has changed" in daemon.log())
    (daemon.config_dir / "afk.json").write_text("{")
    assert "not valid JSON" in daemon.status()["config"]["problem"]
    daemon.write("old owner")
    daemon.settle(daemon.write("new owner", From="phone@example.org"))
    assert daemon.waiting() == ["new owner"]


def test_after_an_upgrade_the_daemon_hands_over_and_loses_nothing(home, tmp_path):
    installed = shutil.copytree(paths.PACKAGE, tmp_path / "site/afk")
    home.env["PYTHONPATH"] = str(installed.parent)
    home.start()
    asked = home.ask(home.client())
    home.settle(home.write("waiting", "ses_other"))
    (installed / "__init__.py").write_text(f'__version__ = "{__version__}.next"')
    wait_for(lambda: "next listens" in home.log())
    home.reply(asked, "answer")
    wait_for(lambda: home.waiting() == ["waiting", "answer"])
    assert home.status()["daemon"]["pid"] == home.process.pid


def test_with_afks_files_gone_mail_goes_as_plain_text(home, tmp_path):
    installed = shutil.copytree(paths.PACKAGE, tmp_path / "site/afk")
    home.env["PYTHONPATH"] = str(installed.parent)
    home.start()
    (installed / "mail/html.py").unlink()
    mail = home.ask(home.client())
    assert "A or B?" in text_of(mail) and not text_of(mail, "html")


def test_the_daemon_hands_over_to_an_install_in_another_folder(home, tmp_path):
    old = shutil.copytree(paths.PACKAGE, tmp_path / "python3.15/afk")
    new = tmp_path / "python3.16"
    home.env["PYTHONPATH"] = f"{old.parent}:{new}"
    home.start()
    old.parent.rename(new)
    wait_for(lambda: home.log().count("listens") == 2)
    assert home.status()["daemon"]["package"] == str(new / "afk")


def test_deleting_the_secret_revokes_every_token(daemon):
    old = daemon.mail("old token")
    (daemon.state_dir / "daemon-secret").unlink()
    wait_for(lambda: daemon.log().count("listens") == 2)
    daemon.imap.deliver(old)
    daemon.settle(daemon.write("new token"))
    assert daemon.waiting() == ["new token"]


def test_the_machine_is_kept_awake_while_the_user_is_away(home):
    def becomes(state):
        wait_for(lambda: home.status()["keepAwake"] == state, state)

    home.env["WAKEPY_FAKE_SUCCESS"] = "1"  # wakepy's own switch for machines with no desktop
    home.start()
    client = home.client("/nowhere/shop", SESSION)
    assert "awake" not in home.afk("on").stdout
    becomes("holding")
    client.report(client.session(SESSION, "aborted"))
    assert home.status()["keepAwake"] == "holding"
    home.switch("off")
    becomes("not needed now")
    home.configure(keepAwake=False)
    becomes("off")


def test_afk_on_and_status_say_where_it_cannot_be_kept_awake(home):
    home.env["WAKEPY_FORCE_FAILURE"] = "1"
    home.start()
    home.client("/nowhere/shop", SESSION)
    leaving = home.afk("on")
    assert leaving.returncode == 0 and "cannot keep this machine awake" in leaving.stdout
    assert "keep awake: cannot work here" in home.afk("status").stdout


def test_a_refused_imap_login_is_mailed_and_so_is_its_mending(daemon):
    daemon.switch("on")
    daemon.configure(imap={"password": "wrong"})
    daemon.smtp.wait_for("cannot hear your replies", "refused the password")
    daemon.configure(imap={"password": PASSWORD})
    daemon.smtp.wait_for("hears your replies again")
