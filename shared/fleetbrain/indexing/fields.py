"""What an index keeps of an entry, apart from its vectors. It needs no model."""

import itertools
import re
from dataclasses import dataclass

from fleetbrain.core.entry import Entry
from fleetbrain.core.filters import facets_of
from fleetbrain.core.identity import digest
from fleetbrain.retrieval.analysis import VERSION, index_terms

_NOT_PROSE = re.compile(r"^#{1,6} .*|!?\[\[[^\[\]\n]*\]\]|\{\{[^{}\n]*\}\}", re.MULTILINE)
_FEWEST_LETTERS = 12


@dataclass(frozen=True)
class IndexedFields:
    terms: list[str]
    facets: set[str]
    prose: bool
    """False for a note that is empty but for headings and links. Such notes all resemble each other."""

    @classmethod
    def of(cls, entry: Entry) -> "IndexedFields":
        letters = re.finditer(r"\w", _NOT_PROSE.sub("", entry.content))
        return cls(
            terms=terms_of(entry),
            facets=facets_of(entry),
            prose=len(list(itertools.islice(letters, _FEWEST_LETTERS))) == _FEWEST_LETTERS,
        )


def terms_of(entry: Entry, version: int = VERSION) -> list[str]:
    name = (entry.path or "").rpartition("/")[2]
    slug = entry.metadata.get("slug")
    labels = (*entry.aliases, *entry.tags, *entry.questions, name, slug if isinstance(slug, str) else "")
    return index_terms(entry.title, entry.content, *labels, version=version)


def embedded_digest(entry: Entry) -> str:
    """Of all that goes into the entry's vectors: while it stays the same, so do they."""
    return digest(entry.title, entry.content, *entry.questions)[:32]
