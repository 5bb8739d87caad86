"""Documents that are kept as JSON, as the Markdown that their authors see: notebooks, canvases and drawings."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from fleetbrain.core import limits
from fleetbrain.core.errors import Invalid
from fleetbrain.core.identity import unix_lines
from fleetbrain.readers.kinds import JsonKind
from fleetbrain.readers.outline import with_fence_closed

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_ONLY_AN_OBJECT = re.compile(r"(?:<.*>)?")  # such as <pandas.io.formats.style.Styler at 0x7f…>
_OUTPUT_CHARS = 20_000


def as_markdown(kind: JsonKind, text: str) -> str:
    try:
        markdown = "\n\n".join(part.strip("\n") for part in _PARTS[kind](json.loads(text)) if part.strip())
    except RecursionError:
        limits.too_deep()
    except ValueError as error:
        raise Invalid(f"not a readable {kind}: it is not valid JSON ({error})") from None
    except (AttributeError, KeyError, TypeError):
        raise Invalid(f"not a readable {kind}: its JSON has another shape; save it again from its editor") from None
    return unix_lines(markdown).encode(errors="replace").decode()


def _notebook(notebook: Any) -> Iterator[str]:
    language = notebook.get("metadata", {}).get("language_info", {}).get("name") or ""
    for cell in notebook["cells"]:
        source = "".join(cell["source"])
        yield with_fence_closed(source) if cell["cell_type"] == "markdown" else _fenced(source, language)
        yield from map(_output, cell.get("outputs", ()))


def _output(output: Any) -> str:
    data = output.get("data", {})
    if "ename" in output:
        text = f"{output['ename']}: {output['evalue']}"
    elif any(kind.startswith("image/") for kind in data):  # Its text is only "<Figure size 640x480>".
        text = ""
    else:
        text = "".join(output.get("text") or data.get("text/markdown") or data.get("text/plain", ""))
        if _ONLY_AN_OBJECT.fullmatch(text):
            text = _rich_text(data) or text
    if len(text) > _OUTPUT_CHARS:  # A training log tells most at its two ends.
        start, end = text[: _OUTPUT_CHARS // 2].rpartition("\n")[0], text[-_OUTPUT_CHARS // 2 :].partition("\n")[2]
        text = f"{start}\n[{len(text) - len(start) - len(end):,} characters of output are left out]\n{end}"
    return _fenced(_COLOUR_CODE.sub("", text), "")


def _rich_text(data: Any) -> str:
    if "text/html" in data:
        from fleetbrain.readers.html import html_to_text

        return html_to_text("".join(data["text/html"]))
    if "application/json" in data:
        return json.dumps(data["application/json"], ensure_ascii=False)
    return "".join(data.get("text/latex", ""))


def _fenced(code: str, language: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    return f"{fence}{language}\n{code.rstrip()}\n{fence}" if code.strip() else ""


def _canvas(canvas: Any) -> Iterator[str]:
    cards = {card.get("id"): _card(card) for card in _from_the_top(canvas.get("nodes", ()))}
    yield from map(with_fence_closed, cards.values())
    names = {card_id: text.lstrip("#`~ \n")[:200].partition("\n")[0].strip() for card_id, text in cards.items()}
    for edge in canvas.get("edges", ()):
        if label := edge.get("label"):
            start, end = names.get(edge["fromNode"], ""), names.get(edge["toNode"], "")
            points_back = edge.get("fromEnd") == "arrow" and edge.get("toEnd") == "none"
            yield f"{end} → {label} → {start}" if points_back else f"{start} → {label} → {end}"


def _card(card: Any) -> str:
    if card.get("type") == "file":
        return f"[[{card['file']}{card.get('subpath', '')}]]"
    return str(card.get("text") or card.get("url") or card.get("label") or "")


def _drawing(drawing: Any) -> Iterator[str]:
    for element in _from_the_top(drawing["elements"]):
        if not element.get("isDeleted"):
            # `text` is wrapped to fit its box.
            yield with_fence_closed(element.get("originalText") or element.get("text") or "")
            yield element.get("name") or ""  # of a frame
            yield element.get("link") or ""


def _from_the_top(shapes: Any) -> list[Any]:
    """A file lists them in the order in which they were last raised."""
    return sorted(shapes, key=lambda shape: (shape.get("y", 0), shape.get("x", 0)))


_PARTS: dict[JsonKind, Callable[[Any], Iterator[str]]] = {"notebook": _notebook, "canvas": _canvas, "drawing": _drawing}
