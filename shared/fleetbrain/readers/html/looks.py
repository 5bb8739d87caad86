"""The little of CSS that changes what text says, or where a word ends."""

import re
from collections.abc import Mapping

Looks = frozenset[str]
"""Names from `_DECLARATIONS`."""

_DECLARATIONS = {
    "raised": r"vertical-align:super|(?<!-)(?:vertical-align:|top:-|bottom:)0?\.[3-9]\d*em",
    "lowered": r"vertical-align:sub\b",
    "struck": r"line-through",
    "hidden": r"display:none|visibility:hidden",
    "apart": r"display:(?:block|list-item|table)",
    "row": r"display:(?:inline-)?(?:flex|grid)",
    "Symbol": r"(?<!-)font-family:symbol\b",
    "Wingdings": r"(?<!-)font-family:wingdings\b",
    "letters": r"(?<!-)font(?:-family)?:",  # any other font
}
_MEANINGFUL = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _DECLARATIONS.items()))
_PADDING = re.compile(r"""[\s"']+|&quot;""")
_OF_TAGS = {"sup": "raised", "sub": "lowered"} | dict.fromkeys(("s", "strike", "del"), "struck")
_OF_TAGS |= dict.fromkeys(("button", "textarea", "rt"), "apart")
_SHEET = re.compile(r"<style\b[^<>]*+>(.*?)(?:</style|\Z)", re.IGNORECASE | re.DOTALL)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_SELECTOR = re.compile(r"\w*\.[\w-]+")


class Sheets:
    """A page's own rules for a single class, which is how word processors export their formatting."""

    def __init__(self, html: str) -> None:
        # Tailwind's and Bootstrap's, whose sheets are linked.
        self._rules = dict.fromkeys((".line-through", ".text-decoration-line-through"), Looks({"struck"}))
        for rule in "}".join(_COMMENT.sub("", sheet) for sheet in _SHEET.findall(html)).split("}"):
            selectors, _, style = rule.rpartition("{")
            # What a class hides, a wider screen or a click often shows.
            if looks := Looks("apart" if look == "hidden" else look for look in _declared(style)):
                for selector in filter(_SELECTOR.fullmatch, map(str.strip, selectors.split(","))):
                    self._rules[selector] = self._rules.get(selector, Looks()) | looks

    def looks_of(self, tag: str, attributes: Mapping[str, str | None]) -> Looks:
        looks = Looks([_OF_TAGS[tag]] if tag in _OF_TAGS else [])
        if not attributes:
            return looks
        classes = (attributes.get("class") or "").split()
        return looks.union(
            _declared(attributes.get("style") or ""),
            _declared(f"font-family:{attributes['face']}") if "face" in attributes else [],
            ["hidden"] if "hidden" in attributes else [],
            (attributes.get("data-looks") or "").split(),
            *(self._rules.get(f"{of}.{name}", ()) for name in classes for of in ("", tag)),
        )


def _declared(style: str) -> set[str]:
    return {str(found.lastgroup) for found in _MEANINGFUL.finditer(_PADDING.sub("", style).lower())}
