"""What an element shows in place of its children: a form's values, a picture's description and the like."""

from selectolax.lexbor import LexborNode

_NO_VALUES = {"hidden", "password", "file", "submit", "reset", "button", "image"}


def stands_for(node: LexborNode) -> str | None:
    match node.tag:
        case "br":
            return "\n"
        case "img":
            return f" {node.attributes.get('alt') or ''} "
        case "input":
            return _value(node.attributes)
        case "script":  # MathJax keeps an equation's source in one.
            return f" ${node.text().strip()}$ " if (node.attributes.get("type") or "").startswith("math/tex") else ""
        case "select":
            # `parse` has left a rule in place of each <option>.
            chosen = (mark.next for mark in node.css("hr[selected]"))
            return f" {', '.join(option.text().strip() for option in chosen if option)} "
    return None


def _value(attributes: dict[str, str | None]) -> str:
    kind = (attributes.get("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return "☒ " if "checked" in attributes else "☐ "
    return "" if kind in _NO_VALUES else f" {attributes.get('value') or ''} "
