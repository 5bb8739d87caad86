"""Collects the text of a document that is not Markdown, with where its headings stand."""

from fleetbrain.core import limits
from fleetbrain.readers.records import Note, NothingToIndex


class Sections:
    def __init__(self) -> None:
        self._parts: list[str] = []
        self._headings: list[tuple[int, str]] = []
        self._chars = 0
        self._bytes = 0
        self._opening: str | None = None

    def heading(self, text: str, level: int) -> None:
        if name := " ".join(text.split()):
            if level == 1 and not self._parts:
                self._opening = name
            self._headings.append((self._chars, name[:200]))
            self.paragraph(f"{'#' * min(level, 6)} {name}")

    def paragraph(self, text: str) -> None:
        """Refuses as soon as the text passes the limit, so that the rest of a huge document is never read."""
        if text.strip():
            encoded = text.strip("\n").rstrip().encode(errors="replace")
            limits.check_size("the document's text", self._bytes + len(encoded), limits.TEXT_BYTES)
            self._parts.append(encoded.decode())
            self._chars += len(self._parts[-1]) + 2
            self._bytes += len(encoded) + 2

    @property
    def text(self) -> str:
        return "\n\n".join(self._parts)

    def note(self, stated_title: str | None, name: str, if_empty: str) -> Note:
        if not self._parts:
            raise NothingToIndex(if_empty)
        title = " ".join((stated_title or "").encode(errors="replace").decode().split()) or self._opening or name
        return Note(title=title[: limits.LABEL_CHARS], content=self.text, headings=tuple(self._headings))
