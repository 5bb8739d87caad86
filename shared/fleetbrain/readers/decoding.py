"""Bytes to text, however the file was saved."""

import codecs
import re

import chardet

from fleetbrain.core.identity import unix_lines
from fleetbrain.readers.records import BINARY, NothingToIndex

SAMPLE_BYTES = 65_536
# In Western Windows text: £5, 1½, ¾ and m². chardet goes by letters, and makes Ł5 and 1Ľ of them.
_WESTERN_SIGN = re.compile(
    rb"(?<![A-Za-z\x80-\xff])(?:[\xa3\xa5](?= ?\d)|\d ?\xa3|[\xbc-\xbe]|[ck]?m[\xb2\xb3])(?![A-Za-z\x80-\xff])"
)
_OTHER_ALPHABET = re.compile(rb"\0|[\x80-\xff]{3}|[A-Za-z][\xa3\xa5\xb3\xb9\xbc-\xbf][A-Za-z]")


def decode_text(data: bytes, declared: str | None = None) -> str:
    """With Unix line ends, and without a byte order mark or the end-of-file marks that old editors add."""
    text = data.decode(encoding_of(data, declared), errors="replace")
    return unix_lines(text).lstrip("\ufeff").rstrip("\x00\x1a")


def encoding_of(data: bytes, declared: str | None = None) -> str:
    """From all of a file or its start. Raises `NothingToIndex` if it is not text."""
    # Not left to chardet, which takes a UTF-8 note that starts with "BM25" or "ID3", or holds colour codes, for binary.
    if _is_utf8(data):
        return "utf-8"
    if declared:
        return declared
    in_use = chardet.EncodingEra.MODERN_WEB
    if not (found := chardet.detect(data, encoding_era=in_use, max_bytes=len(data), prefer_superset=True)["encoding"]):
        raise NothingToIndex(BINARY)
    signs = b" ".join(_WESTERN_SIGN.findall(data))
    is_misread = signs.decode(found, "replace") != signs.decode("cp1252")
    return "cp1252" if is_misread and not _OTHER_ALPHABET.search(data) else found


def _is_utf8(data: bytes) -> bool:
    """A few damaged characters do not make it another encoding."""
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(data, final=len(data) != SAMPLE_BYTES)
    damaged = text.count("\ufffd") - data.count("\ufffd".encode())
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    stray_zeros = (len(text) + 90) // 100  # UTF-16 is full of them.
    return damaged * 5 <= beyond_ascii and text.rstrip("\0").count("\0") <= stray_zeros
