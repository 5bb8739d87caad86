"""Inline rules for text that Markdown would otherwise eat: addresses, paths, footnote marks, products and TeX."""

import re
from functools import partial

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from fleetbrain.readers.outline import take_token

_FORMULA = re.compile(r"(\$\$[^$`]+\$\$|\$(?!\s)[^$`\n]+(?<!\s)\$(?!\w))")
_FOOTNOTE_MARK = re.compile(r"(\[\^[^\]\s]{1,100}\])")
# A backslash after a drive or before a name is no escape, and nor are the others in its path.
_WINDOWS_PATH = re.compile(
    r"((?:(?<=\b[A-Za-z]:)|(?=[^\s*`\]]{0,200}?\\[^\W_]))\\[^\s*`\]]*(?:(?: [^\s\\*`\]]{1,50}){1,3}\\[^\s*`\]]*)*)"
)
_FILE_NAME = re.compile(r"((?<=[/.])_\w+|_\w{1,100}(?=[./]\w)|__[a-z]{1,30}__)")
_TIMES = re.compile(r"((?<=[0-9A-Za-z])\*(?=[0-9A-Za-z(])|(?<=[0-9])\*\*(?=[0-9]))")
_SCHEME = re.compile(r"\b[a-z][a-z0-9+]{1,15}\Z")
_REST_OF_ADDRESS = re.compile(r"://(?:[^\s<>()\[\]`]|\([^\s<>()]*\))+(?<![.,;:!?'\"*_~])")


def keep_verbatim(parser: MarkdownIt) -> None:
    rules = parser.inline.ruler
    rules.before("escape", "address", _bare_address)
    rules.before("escape", "formula", partial(take_token, kind="code_inline", pattern=_FORMULA))
    patterns = {"footnote": _FOOTNOTE_MARK, "path": _WINDOWS_PATH, "file": _FILE_NAME, "times": _TIMES}
    for name, pattern in patterns.items():
        rules.before("escape", name, partial(take_token, kind="text", pattern=pattern))


def _bare_address(state: StateInline, silent: bool) -> bool:
    """The parser stops at the colon, and has taken the scheme as text by then."""
    rest = _REST_OF_ADDRESS.match(state.src, state.pos, state.posMax)
    if silent or not rest or not (scheme := _SCHEME.search(state.pending[-20:])):
        return False
    state.pending = state.pending.removesuffix(scheme[0])
    state.push("text" if state.linkLevel else "address", "", 0).content = scheme[0] + rest[0]
    state.pos = rest.end()
    return True
