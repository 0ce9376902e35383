"""Dovecot 2.3, from the system's packages, in a temporary folder."""

import getpass
import grp
import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

from afk.errors import AfkError
from afk.sandbox.imap import PASSWORD, ImapServer
from afk.sandbox.processes import end, free_port, is_listening, wait_for

CONFIG = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
protocols = imap
listen = 127.0.0.1
ssl = no
disable_plaintext_auth = no
auth_failure_delay = 0
mail_location = maildir:{root}/mail/%n
mail_fsync = never
mail_max_userip_connections = 100
first_valid_uid = 1
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {login_user}
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={root}/mail/%n
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
}}
"""


class Mailbox(ImapServer):
    """An empty mailbox of its own on a running Dovecot."""

    def __init__(self, port: int) -> None:
        self.port, self.user = port, uuid.uuid4().hex

    def drop_in(self, *mails: bytes) -> None:
        """Makes them all arrive at one moment, by copying them from another folder."""
        with self.session() as client:
            client.create("Staging")
            self.deliver(*mails, folder="Staging")
            client.select("Staging")
            client.copy("1:*", "INBOX")

    def close(self) -> None:
        pass


class Dovecot:
    def __init__(self) -> None:
        program = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
        if not program:
            raise AfkError("Dovecot is not installed; on Debian: apt-get install dovecot-imapd")
        self._root = root = Path(tempfile.mkdtemp(prefix="afk-dovecot-"))
        self.port = free_port()
        user, group = getpass.getuser(), grp.getgrgid(os.getgid()).gr_name
        login_user = user
        (root / "mail").mkdir()
        if os.geteuid() == 0:  # Dovecot will not handle mail as root
            user, group, login_user = "dovecot", "dovecot", "dovenull"
            root.chmod(0o755)
            shutil.chown(root / "mail", user, group)
        accounts = {"user": user, "group": group, "login_user": login_user}
        config = CONFIG.format(root=root, port=self.port, password=PASSWORD, **accounts)
        (root / "dovecot.conf").write_text(config)
        command = [program, "-F", "-c", str(root / "dovecot.conf")]
        self._process = subprocess.Popen(command, start_new_session=True)
        wait_for(lambda: is_listening(self.port), "Dovecot")

    def mailbox(self) -> Mailbox:
        return Mailbox(self.port)

    def close(self) -> None:
        end(self._process)
        shutil.rmtree(self._root, ignore_errors=True)
