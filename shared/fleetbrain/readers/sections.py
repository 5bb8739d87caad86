"""Collects the text of a document that is not Markdown, with where its headings stand."""

from collections.abc import Iterable
from typing import NamedTuple

from fleetbrain.core import limits
from fleetbrain.readers.records import Note, NothingToIndex


class Block(NamedTuple):
    """A paragraph, a heading of some level, or a table."""

    text: str
    level: int = 0
    is_table: bool = False


class Sections:
    def __init__(self) -> None:
        self._parts: list[str] = []
        self._headings: list[tuple[int, str]] = []
        self._chars = 0
        self._bytes = 0
        self._opening: str | None = None

    def extend(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            if block.level:
                self.heading(block.text, block.level)
            else:
                self.paragraph(block.text)

    def heading(self, text: str, level: int) -> None:
        if name := " ".join(_storable(text).split()):
            if level == 1 and not self._parts:
                self._opening = name
            self._headings.append((self._chars, name[:200]))
            self.paragraph(f"{'#' * min(level, 6)} {name}")

    def paragraph(self, text: str) -> None:
        """Refuses as soon as the text passes the limit, so that the rest of a huge document is never read."""
        if text := _storable(text).strip("\n").rstrip():
            size = len(text.encode())
            limits.check_size("the document's text", self._bytes + size, limits.TEXT_BYTES)
            self._parts.append(text)
            self._chars += len(text) + 2
            self._bytes += size + 2

    @property
    def text(self) -> str:
        return "\n\n".join(self._parts)

    def note(self, stated_title: str | None, name: str, if_empty: str, warnings: Iterable[str] = ()) -> Note:
        if not self._parts:
            raise NothingToIndex(if_empty)
        title = " ".join(_storable(stated_title or "").split()) or self._opening or name
        return Note(
            title=title[: limits.LABEL_CHARS],
            content=self.text,
            headings=tuple(self._headings),
            warnings=tuple(warnings),
        )


def _storable(text: str) -> str:
    """Without NULs, soft hyphens and half surrogate pairs."""
    return text.replace("\0", "").replace("\xad", "").encode(errors="replace").decode()
