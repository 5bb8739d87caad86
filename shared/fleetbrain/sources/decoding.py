"""Bytes to text, however the file was saved."""

import codecs
import re

from fleetbrain.core.identity import unix_lines
from fleetbrain.sources.records import NothingToIndex

SAMPLE_BYTES = 65_536

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_LEGACY = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "koi8_r", "mac_roman"]
_LEGACY += ["cp932", "euc_jp", "gb18030", "big5", "cp949", "cp874"]
# What Western text does not look like: a run of accented letters, or a symbol or capital in the middle of a word.
_NOT_WESTERN = re.compile(r"[^\x00-\x7f]{4}|[A-Za-z][¡-¬¯-³µ¶¸-¿×÷ƒ†‡ˆ‰‹˜›][A-Za-z]|[a-z][À-ÞŠŒŽŸ]|ì[a-z]|ø[íáe]")


def decode_text(data: bytes, declared: str | None = None) -> str:
    """With Unix line ends, and without a byte order mark or the end-of-file marks that old editors add."""
    text = data.decode(detect_encoding(data, declared), errors="replace")
    return unix_lines(text).lstrip("\ufeff").rstrip("\x00\x1a")


def detect_encoding(data: bytes, declared: str | None = None) -> str:
    """From all of a file or its start. Raises `NothingToIndex` if it is not text."""
    if wide := unicode_encoding(data):
        return wide
    sample = data[:SAMPLE_BYTES].rstrip(b"\x00")
    if len(_CONTROL.findall(sample)) > 2 + len(sample) // 100 or (data and not sample):
        raise NothingToIndex("binary file")
    as_utf8 = codecs.getincrementaldecoder("utf-8")("replace").decode(data, final=len(data) != SAMPLE_BYTES)
    broken = as_utf8.count("\ufffd") - data.count("\ufffd".encode())
    beyond_ascii = len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
    if broken * 5 <= beyond_ascii:  # A few damaged characters do not make it another encoding.
        return "utf-8"
    return _known(declared) or _legacy_encoding(data)


def unicode_encoding(data: bytes) -> str | None:
    """The encoding that a byte order mark names, or that the zero bytes of unmarked UTF-16 give away."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    sample = data[:4096]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) // 16 and min(even, odd) * 10 < max(even, odd):
        encoding = "utf-16-le" if odd > even else "utf-16-be"
        if not _CONTROL.search(sample.decode(encoding, "ignore").encode()):
            return encoding
    return None


def _known(declared: str | None) -> str | None:
    try:
        b"a".decode(declared or "utf-8", "replace")
        name = codecs.lookup(declared or "utf-8").name
    except (LookupError, ValueError):
        return None
    # As browsers do: pages that say Latin-1 or ASCII mean Windows-1252.
    return None if name.startswith("utf") else "cp1252" if name in ("iso8859-1", "ascii") else name


def _legacy_encoding(data: bytes) -> str:
    # Only the lines that tell encodings apart. On a few accented words a detector guesses, so the common case is first.
    telling = b"\n".join(line[:2000] for line in data.splitlines() if not line.isascii())[:SAMPLE_BYTES]
    western = telling.decode("cp1252", "replace")
    if "\ufffd" not in western and not _NOT_WESTERN.search(western):
        return "cp1252"
    import charset_normalizer

    best = charset_normalizer.from_bytes(telling, cp_isolation=_LEGACY).best()
    return best.encoding if best else "cp1252"
