"""A Markdown note. Its front matter is data to filter by, not text to embed."""

from typing import Any

from fleetbrain.core import limits
from fleetbrain.readers.excalidraw import without_drawing
from fleetbrain.readers.front_matter import blanked, read_front_matter
from fleetbrain.readers.logseq import page_name, page_properties
from fleetbrain.readers.outline import outline
from fleetbrain.readers.properties import Properties
from fleetbrain.readers.records import Note


def read_markdown(text: str, name: str) -> Note:
    """`name` is the title of a note that states none."""
    front = read_front_matter(text)
    if front.problem:  # The block stays in the text, so nothing is lost.
        content, body = text, blanked(text, front.end)
    else:
        content = body = text[front.end :].lstrip("\n")
    if "excalidraw-plugin" in front.data:
        content = body = without_drawing(content)
        name = name.removesuffix(".excalidraw")
    return _note(content, body, page_name(name), page_properties(content) | front.data, front.problem)


def read_body(text: str, name: str) -> Note:
    """Markdown that has no properties, whatever it starts with."""
    return _note(text, text, name, {}, None)


def _note(content: str, body: str, name: str, data: dict[str, Any], problem: str | None) -> Note:
    limits.check_text(content)
    found, properties = outline(body), Properties(data)
    return Note(
        title=properties.text("title") or found.title or name,
        content=content,
        category=properties.text("category") or "knowledge",
        tags=properties.tags(found.tags),
        metadata=data,
        source_url=properties.url(),
        created_at=properties.created_at(),
        updated_at=properties.updated_at(),
        markdown=True,
        headings=found.headings,
        links=tuple(dict.fromkeys(properties.links() + found.links)),
        aliases=properties.aliases(),
        warnings=tuple(filter(None, [problem, *properties.warnings])),
    )
