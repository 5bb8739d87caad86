"""Signs that decide a question and are no words: `-d` is not `-D`, nor `==` `===`, nor `$5` `£5`."""

import re

from fleetbrain.retrieval.judge.rules import Lack
from fleetbrain.retrieval.judge.words import Word

_SYMBOL = re.compile(r"(?P<flag>(?<![\w-])-[A-Za-z]\b)|(?P<operator>[=!<>]={1,2})|(?P<currency>[$€£¥](?=\d))")


def other_symbols(ours: str, theirs: str) -> list[Lack]:
    """Our signs that they lack, and have another of the same kind for."""
    own, other = list(_SYMBOL.finditer(ours)), list(_SYMBOL.finditer(theirs))
    instead = {_kind(each) for each in other if each[0] not in {it[0] for it in own}}
    lacking = (each for each in own if each[0] not in {it[0] for it in other} and _kind(each) in instead)
    return [Lack(Word(each[0], each.start(), each[0], each[0], "name"), {}, decisive=True) for each in lacking]


def _kind(symbol: re.Match[str]) -> str | None:
    return symbol[0].lower() if symbol.lastgroup == "flag" else symbol.lastgroup
