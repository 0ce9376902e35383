"""Which of a mailbox's folders are its Junk and its Archive."""

from afk.mail.imap_syntax import Folder, Listed, folder_name

USUAL_NAMES: dict[Folder, tuple[str, ...]] = {
    "junk": (
        *("Junk", "Junk Mail", "Junk Email", "Junk E-mail", "Spam", "Bulk", "Bulk Mail"),
        *("垃圾邮件", "垃圾箱", "垃圾郵件"),
    ),
    "archive": ("Archive", "Archives", "归档", "已归档", "存档", "封存"),
}
USUAL_PARENTS = ("", "inbox", "[gmail]", "[google mail]")
# Gmail's \All holds drafts and sent mail too.
LEFT_ALONE = {r"\all", r"\drafts", r"\sent", r"\trash", r"\noselect", r"\nonexistent"}


def _has_usual_name(folder: Listed, kind: Folder) -> bool:
    parent, _, name = folder.name.lower().rpartition(folder.delimiter or "/")
    usual = (folder_name(one).lower() for one in USUAL_NAMES[kind])
    return parent in USUAL_PARENTS and name in usual


def beside(watched: str, listed: list[Listed]) -> dict[str, Folder]:
    """By the server's spelling of their names. Its flags (RFC 6154) count before a name."""
    usable = [folder for folder in listed if not folder.flags & LEFT_ALONE]
    found: dict[str, Folder] = {}
    for kind in USUAL_NAMES:
        flagged = [folder for folder in usable if f"\\{kind}" in folder.flags]
        for folder in flagged or [folder for folder in usable if _has_usual_name(folder, kind)]:
            if folder.name.lower() != folder_name(watched).lower():
                found.setdefault(folder.name, kind)
    return found
