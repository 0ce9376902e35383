"""How much of a mail afk reads."""

MAX_MAIL_BYTES = 30_000_000
START_BYTES = 65_536  # fetched before the gates; holds nearly every reply whole
