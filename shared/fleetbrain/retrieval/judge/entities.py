"""The names, versions and error codes in a text: the words that the judge lets nothing else stand for."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from fleetbrain.retrieval.analysis import STOP_WORDS, UNSPACED
from fleetbrain.retrieval.judge.quantities import quantities
from fleetbrain.retrieval.judge.words import Word, is_light, words_of

_MOST = 20
_READ_CHARS = 8_000
_LONGEST = 64
# Addresses, masks, and scripts without spaces, whose words would cling to a name.
_NO_ENTITIES = re.compile(rf"[{UNSPACED}]+|(?a:\b\w+)://\S+|\[masked: [^\]]*\]")
_JOINTS = ("", "_", "__", "-", ".", "&")
_CODE = re.compile(r"[A-Za-z].*\d|[A-Z]{2,}[_A-Z]*$")
_VERSION = re.compile(r"\d+\.\d+\.\d")
_NUMBER = re.compile(r"\d+(?:\.\w+)*")
_BEFORE_A_NUMBER = ("error", "errno", "code", "status", "version", "release")


class _Run(NamedTuple):
    """Words that are written as one, such as `ERR_SSL_1` or `Node.js`."""

    text: str
    words: list[Word]


def entities_of(*texts: str) -> list[str]:
    """Each once, as it is first written."""
    found: dict[str, str] = {}
    for text in texts:
        # A line at a time, since the capitals of a heading tell nothing.
        for line in _NO_ENTITIES.sub("\n", text[:_READ_CHARS]).splitlines():
            for entity in _in_line(line):
                if 1 < len(entity) <= _LONGEST and "," not in entity:
                    found.setdefault(entity.casefold(), entity)
    return list(islice(found.values(), _MOST))


def _in_line(line: str) -> Iterator[str]:
    words = words_of(line)
    amounts = {words[at] for it in quantities(line, words) if it.kind not in ("number", "code") for at in it.words}
    is_shouted = line.isupper() and any(word.kind == "filler" for word in words)
    runs = [run for run in _runs(line, words) if run.words[0] not in amounts]
    for run, following in zip(runs, [*runs[1:], None], strict=False):
        first = run.words[0]
        adjoins = following and line[run.words[-1].end : following.words[0].start] == " "
        number = following.text if following and adjoins and _NUMBER.fullmatch(following.text) else None
        # The first word of a sentence has a capital anyway. A bare number after it gives a name away: `Node 18`.
        is_versioned = number and first.typed[0].isupper() and first.kind == "plain" and not is_light(first)
        if first.plain in _BEFORE_A_NUMBER and number:
            yield number
        elif is_versioned or _is_name(run):
            yield run.text
            if number:
                yield number if "." in number else f"{run.text} {number}"
        elif _VERSION.match(run.text) or (_CODE.match(run.text) and not (is_shouted and run.text.isalpha())):
            yield run.text


def _is_name(run: _Run) -> bool:
    return any(word.kind == "name" and (word.plain not in STOP_WORDS or word.typed.isupper()) for word in run.words)


def _runs(line: str, words: list[Word]) -> list[_Run]:
    groups: list[list[Word]] = []
    for word in words:
        if groups and _belongs_to(groups[-1][-1], word, line[groups[-1][-1].end : word.start]):
            groups[-1].append(word)
        else:
            groups.append([word])
    return [_Run(re.sub("['’]s$", "", line[_start(line, each[0]) : each[-1].end]), each) for each in groups]


def _start(line: str, word: Word) -> int:
    """`.NET` begins with its dot."""
    return word.start - 1 if word.typed == "NET" and line.endswith(".", 0, word.start) else word.start


def _belongs_to(last: Word, word: Word, between: str) -> bool:
    return between in _JOINTS or (between == " " and _is_proper(last) and _is_proper(word))


def _is_proper(word: Word) -> bool:
    """`Amazon` or `GitHub`, but not `API` or `k8s`."""
    return word.kind == "name" and word.typed.isalpha() and word.typed[0].isupper() and not word.typed.isupper()
