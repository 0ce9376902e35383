"""A letter as HTML, for a phone."""

from collections.abc import Callable
from functools import partial
from html import escape
from zlib import crc32

from afk.letter import Block, Choice, Letter
from afk.mail import buttons, diffs, markdown, preview
from afk.mail.markdown import QUOTE, RULE, SPACED

Link = Callable[[str], str]

_PAGE = (
    "max-width:640px;font-family:-apple-system,'Segoe UI',Roboto,'PingFang SC','Noto Sans CJK SC',"
    "sans-serif;font-size:16px;line-height:1.45;overflow-wrap:anywhere;word-break:break-word"
)
_BUTTON = "display:block;margin:0 0 8px;padding:11px 14px;border-radius:8px;text-decoration:none"
_IN_A_ROW = "display:inline-block;margin-right:8px;min-width:84px;text-align:center"
_PRIMARY = "background:#1f6feb;border:1px solid #1f6feb;color:#fff"
_SECONDARY = "border:1px solid rgba(128,128,128,.6);color:inherit"
_QUIET = "font-size:13px;opacity:.75"
# afk's own words are small and bare. The agent's are full size, on a card.
_AFKS = f"{SPACED};font-size:14px"
_AGENTS = (
    f"{SPACED};padding:12px 12px 1px;border-radius:8px;background:rgba(130,80,223,.1);"
    "border-left:3px solid rgba(130,80,223,.7)"
)
_HIDDEN = "display:none;max-height:0;overflow:hidden"


def _lines(text: str, style: str) -> str:
    kept = "<br>".join(escape(text, quote=False).split("\n"))
    return f'<div style="{style};white-space:pre-wrap">{kept}</div>' if text else ""


def _button(choice: Choice, number: str, link: Link) -> str:
    href = choice.link or link(choice.answer)
    badge = f' <span style="font-size:13px">({escape(choice.badge)})</span>' if choice.badge else ""
    detail = f'<br><span style="{_QUIET}">{escape(choice.detail)}</span>' if choice.detail else ""
    style = f"{_BUTTON};{_PRIMARY if choice.primary else _SECONDARY}"
    label = f"{number}<b>{escape(choice.label)}</b>{badge}{detail}"
    button = f'<a href="{escape(href)}" style="{style}">{label}</a>'
    return f"<div>{button}</div>" if number else f'<div style="{_IN_A_ROW}">{button}</div>'


def _block(block: Block, link: Link) -> str:
    match block.kind:
        case "markdown":
            body = f'<div style="{_AGENTS}">{markdown.render(block.text)}</div>'
        case "code":
            body = markdown.code(block.text)
        case "diff":
            body = markdown.code(diffs.shown(block.text), is_diff=True)
        case "options" | "buttons":
            shown = (
                _button(choice, f"{number}. " * (block.kind == "options"), link)
                for number, choice in enumerate(block.choices, 1)
            )
            body = f'<div style="{SPACED}">{"".join(shown)}</div>'
        case "quote":  # in marks, so that a quoted yes can never be taken for a typed one
            body = _lines(f"“{block.text}”", QUOTE)
        case _:
            body = _lines(block.text, _AFKS)
    return _lines(block.label, f"margin:0 0 4px;font-weight:600;{_QUIET}") + body


def image_id(number: int, token: str) -> str:
    """Some apps keep images by their id across mails."""
    return f"{number}.{crc32(token.encode())}@images.invalid"


def _preheader(letter: Letter) -> str:
    """The blanks after it keep an inbox from going on into the body, which would repeat it."""
    opening = preview.preview(letter)
    blanks = "&nbsp;&zwnj;" * ((preview.LENGTH - len(opening)) // 2)
    return f'<div style="{_HIDDEN}">{escape(opening)} {blanks}</div>' if opening else ""


def render(letter: Letter, reply_to: str, token: str) -> str:
    link = partial(buttons.link, reply_to, token)
    blocks = [_block(block, link) for block in letter.blocks]
    first_options = next(
        (n for n, b in enumerate(letter.blocks) if b.kind == "options"), len(blocks)
    )
    blocks[first_options:first_options] = [
        f'<div style="{SPACED}"><img src="cid:{image_id(number, token)}" '
        f'alt="{escape(file.name)}" style="max-width:100%;height:auto"></div>'
        for number, file in enumerate(letter.enclosures)
        if file.is_image
    ]
    parts = [
        _preheader(letter),
        _lines("" if letter.title in letter.topic else letter.title, f"{SPACED};font-weight:600"),
        *blocks,
        _lines(letter.hint, f"{SPACED};{_QUIET}"),
        _lines("\n".join(letter.footer), f"padding-top:10px;border-top:{RULE};{_QUIET}"),
    ]
    return (
        '<!DOCTYPE html>\n<html><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        '<meta name="color-scheme" content="light dark"></head>\n'
        f'<body><div style="{_PAGE}">\n' + "\n".join(parts) + "\n</div></body></html>\n"
    )
