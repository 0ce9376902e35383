"""The buttons of a mail, and the mail that a tap on one writes."""

import html
import re
from urllib.parse import parse_qs, urlsplit

from afk.sandbox.mail_app import new_mail
from afk.sandbox.smtp import text_of


def links(mail):
    """By their labels."""
    found = re.findall(r'<a href="(mailto:[^"]*)"[^>]*>[^<]*<b>(.*?)</b>', text_of(mail, "html"))
    return {html.unescape(label): html.unescape(link) for link, label in found}


def tap(mail, label, dress=lambda body: body, **headers):
    fields = parse_qs(urlsplit(links(mail)[label]).query)
    return new_mail(fields["subject"][0], dress(fields.get("body", [""])[0]), mail["To"], **headers)
