"""Who an entry is. An identity never changes, so retries and races make one entry."""

import hashlib
import itertools
import json
import re
import unicodedata
from collections.abc import Iterator

ENTRY_ID = re.compile(r"ub-[0-9a-f]{12}")


def digest(*parts: str | None) -> str:
    """A SHA-256 that keeps the parts apart: ("a", "bc") differs from ("ab", "c")."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def canonical(text: str) -> str:
    """The form in which two texts count as identical."""
    return nfc(unix_lines(text)).strip()


def fragment_identity(library: str | None, text: str) -> str:
    return digest("fragment", library and nfc(library), canonical(text))


def record_identity(collection: str, record_id: str) -> str:
    return digest("record", nfc(collection), nfc(record_id))


def possible_ids(identity: str) -> Iterator[str]:
    """The identity's first 48 bits, then the ids after it: 48 bits collide, at 0.2% odds in a million entries."""
    for number in itertools.count(int(identity[:12], 16)):
        yield f"ub-{number % 2**48:012x}"
