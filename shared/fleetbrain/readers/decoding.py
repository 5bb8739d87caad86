"""Bytes to text, however the file was saved."""

import codecs

import chardet

from fleetbrain.core.identity import unix_lines
from fleetbrain.readers.records import BINARY, NothingToIndex

SAMPLE_BYTES = 65_536

_SURE_ENOUGH = 0.08
"""chardet gives one ordinary sentence about 0.1 or more."""


def decode_text(data: bytes, declared: str | None = None) -> str:
    """With Unix line ends, and without a byte order mark or the end-of-file marks that old editors add."""
    text = data.decode(encoding_of(data, declared), errors="replace")
    return unix_lines(text).lstrip("\ufeff").rstrip("\x00\x1a")


def encoding_of(data: bytes, declared: str | None = None) -> str:
    """From all of a file or its start. Raises `NothingToIndex` if it is not text."""
    # Not left to chardet, which takes a UTF-8 note that starts with "BM25" or "ID3", or holds colour codes, for binary.
    if _is_utf8(data):
        return "utf-8"
    if found := declared or _candidates(data)[0]["encoding"]:
        return found
    raise NothingToIndex(BINARY)


def encoding_warnings(data: bytes) -> tuple[str, ...]:
    """A few bytes fit several encodings: `£5` in one is `Ł5` in another."""
    if _is_utf8(data):
        return ()
    first, *others = _candidates(data)
    readings = {data.decode(each["encoding"] or "ascii", "replace") for each in (first, *others[:1])}
    if first["confidence"] >= _SURE_ENOUGH or len(readings) == 1:
        return ()
    return (f"its encoding is unclear, and was taken for {first['encoding']}; save it as UTF-8 to be sure",)


def _candidates(data: bytes) -> list[chardet.DetectionDict]:
    """The likeliest first."""
    in_use = chardet.EncodingEra.MODERN_WEB
    return chardet.detect_all(
        data, ignore_threshold=True, encoding_era=in_use, max_bytes=len(data), prefer_superset=True
    )


def _is_utf8(data: bytes) -> bool:
    """A few damaged characters do not make it another encoding."""
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(data, final=len(data) != SAMPLE_BYTES)
    damaged = text.count("\ufffd") - data.count("\ufffd".encode())
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    stray_zeros = (len(text) + 90) // 100  # UTF-16 is full of them.
    return damaged * 5 <= beyond_ascii and text.rstrip("\0").count("\0") <= stray_zeros
