"""Puts the fields that an agent sends into stored form, and collects warnings about them."""

from collections.abc import Iterable
from dataclasses import replace

from fleetbrain.core import limits
from fleetbrain.core.entry import CODE, Entry
from fleetbrain.core.errors import BrainError, Invalid
from fleetbrain.core.secrets import mask_secrets
from fleetbrain.core.settings import Settings
from fleetbrain.core.tags import parse_tags
from fleetbrain.core.times import now, parse_deadline, to_epoch
from fleetbrain.readers.front_matter import blanked, read_front_matter
from fleetbrain.readers.outline import outline
from fleetbrain.readers.properties import Properties, first_line
from fleetbrain.search.questions import kept_part


class Normalizer:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._warnings: dict[str, None] = {}

    @property
    def warnings(self) -> list[str]:
        return list(self._warnings)

    def warn(self, warning: str) -> None:
        self._warnings[warning] = None

    def content(self, text: str) -> str:
        if not text.strip():
            raise Invalid("content is empty; send the text to store")
        limits.check_text(text)
        return self._masked(text)

    def label(self, text: str | None) -> str | None:
        return " ".join(self._masked(text or "").split()) or None

    def title(self, text: str | None, content: str) -> str:
        if title := self.label(text):
            return title
        stated, start = _front_matter(content)
        return stated or first_line(content[start:].strip() or content)

    def category(self, name: str | None) -> str:
        self._settings.check_category(name)
        return name or "knowledge"

    def tags(self, given: str | Iterable[str] | None) -> tuple[str, ...]:
        tags = parse_tags(map(self._masked, [given] if isinstance(given, str) else given or ()))
        if len(tags) > limits.ADVISED_TAGS:
            self.warn(f"{len(tags)} tags are kept, but more than {limits.ADVISED_TAGS} make poor filters")
        return tags

    def expires_at(self, text: str | None) -> str | None:
        moment = parse_deadline(text, "expires_at") if text else None
        if moment and to_epoch(moment) <= to_epoch(now()):
            self.warn(f"expires_at {moment} has passed, so searches leave this entry out")
        return moment

    def review_after(self, text: str | None) -> str | None:
        return parse_deadline(text, "review_after") if text else None

    def question(self, text: str | None) -> str | None:
        return kept_part(self._masked(text or "")) or None

    def _masked(self, text: str) -> str:
        if not (text and self._settings.mask_secrets):
            return text
        masked, kinds = mask_secrets(text)
        for kind in kinds:
            self.warn(f"a secret ({kind}) was masked before storing; if it is real, rotate it")
        return masked


def outlined(entry: Entry) -> Entry:
    """The entry with the headings and links of its content. In code, `#` opens a comment and `[[` a list."""
    if entry.category in CODE:
        return replace(entry, markdown=False, headings=(), links=())
    found = outline(blanked(entry.content, _front_matter(entry.content)[1]))
    return replace(entry, markdown=True, headings=found.headings, links=found.links)


def _front_matter(content: str) -> tuple[str | None, int]:
    """For a note that was sent as text: the title that it states, and where its prose starts."""
    try:
        front = read_front_matter(content)
    except BrainError:
        return None, 0
    return Properties(front.data).text("title"), front.end
