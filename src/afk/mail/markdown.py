"""An agent's Markdown as HTML for mail: inline styles, no raw HTML, nothing remote.

Mail apps choose the page and text colours, so each tint here is translucent and suits both
light and dark.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from html import escape
from itertools import groupby
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

RULE = "1px solid rgba(128,128,128,.35)"
TINT = "background:rgba(128,128,128,.14)"
MONO = "font-family:ui-monospace,Menlo,Consolas,monospace"
SPACED = "margin:0 0 12px"
QUOTE = f"{SPACED};padding:0 0 0 12px;border-left:3px solid rgba(128,128,128,.5)"
_CELL = f"padding:6px 8px;border:{RULE};overflow-wrap:normal;word-break:normal"
_STYLES = {
    "p": SPACED,
    "ul": f"{SPACED};padding-left:24px",
    "ol": f"{SPACED};padding-left:24px",
    "blockquote": QUOTE,
    "table": f"{SPACED};border-collapse:collapse;font-size:14px;display:block;overflow-x:auto",
    "th": f"text-align:left;{_CELL};{TINT}",
    "td": _CELL,
    "a": "color:#2f81f7",
    "hr": f"border:0;border-top:{RULE}",
    **{
        f"h{level}": f"margin:16px 0 8px;font-size:{max(16, 22 - 2 * level)}px"
        for level in range(1, 7)
    },
}
_DIFF_TINTS = {"+": "rgba(46,160,67,.25)", "-": "rgba(248,81,73,.25)", "@": "rgba(56,139,253,.18)"}


def code(source: str, is_diff: bool = False) -> str:
    inner = escape(source, quote=False)
    if is_diff:
        runs = groupby(inner.split("\n"), lambda line: _DIFF_TINTS.get(line[:1], "none"))
        inner = "".join(
            f'<div style="background:{tint}">{chr(10).join(lines) or " "}</div>'
            for tint, lines in runs
        )
    style = f"{SPACED};padding:10px;border-radius:6px;{TINT};{MONO};font-size:13px;line-height:1.4"
    return f'<pre style="{style};white-space:pre-wrap">{inner}</pre>'


class _Renderer(RendererHTML):
    def renderToken(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        token = tokens[idx]
        if token.nesting >= 0 and token.tag in _STYLES:
            token.attrSet("style", f"{_STYLES[token.tag]};{token.attrGet('style') or ''}")
        return super().renderToken(tokens, idx, options, env)

    def fence(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        token = tokens[idx]
        return code(token.content.rstrip("\n"), token.info.strip().lower() in ("diff", "patch"))

    code_block = fence

    def code_inline(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        style = f"padding:1px 4px;border-radius:4px;{TINT};{MONO};font-size:14px"
        return f'<code style="{style}">{escape(tokens[idx].content)}</code>'


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """A mailto: link could pass for one of afk's buttons."""
        return bool(re.match(r"https?://", url, re.IGNORECASE))

    def normalizeLinkText(self, link: str) -> str:
        """As written: punycode may decode to a look-alike, or to what no mail can hold."""
        return link


_PARSER = _Parser("commonmark", {"html": False, "breaks": True}, renderer_cls=_Renderer)
# With no image rule, an image is a link, and is fetched only if tapped.
_PARSER.enable(["table", "strikethrough"]).disable(["image", "reference"])


@lru_cache(8)  # a mail is rendered to be measured, then to be sent, then to be found in a reply
def render(source: str) -> str:
    tokens = _PARSER.parse(source)
    if any(token.level >= _PARSER.options["maxNesting"] - 1 for token in tokens):
        return code(source)  # the parser drops whatever is nested deeper
    return str(_PARSER.renderer.render(tokens, _PARSER.options, {}))
