"""From a raw mail to what the person wrote and attached.

`parts` splits the mail, `mime` picks the bodies, `plain` and `markup` lay them out as a `page` of
lines, `quotes` tells new lines from history (by the `sent` mail and its `author`, or else by known
`introductions`), and `reader` puts the new ones together.
"""

from .mime import body_of
from .parts import Part, parse
from .reader import read
from .results import Attachment, Reading, Unreadable

__all__ = ["Attachment", "Part", "Reading", "Unreadable", "body_of", "parse", "read"]
