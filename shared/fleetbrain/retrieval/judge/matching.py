"""Where one text holds the words of another, in any spelling."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Literal, NamedTuple

from fleetbrain.retrieval.analysis import phrase
from fleetbrain.retrieval.judge import thesaurus
from fleetbrain.retrieval.judge.words import Word

How = Literal["same", "respelled", "synonym", "lacking"]

_HUMPS = re.compile(r"[A-Z]?[a-z]{3,}")
_NEGATING = re.compile(r"^(?:non|un(?=.{3})|(?:dis|de|in|im|anti)(?=.{4}))")
_SHORTEST_PREFIX = 4
_TYPO_LIKENESS = 0.85


class Place(NamedTuple):
    how: How
    at: list[int]
    """Which of the other text's words it is."""
    rivals: list[int]
    """Those that exclude it, such as `production` for `staging`."""


def places(ours: Sequence[Word], theirs: Sequence[Word]) -> list[Place]:
    """For each of our words."""
    terms: dict[str, list[int]] = defaultdict(list)
    spellings: dict[str, list[int]] = defaultdict(list)
    for at, word in enumerate(theirs):
        terms[word.term].append(at)
    for spelling, span in _other_spellings(theirs):
        spellings[spelling] += span
    for at, word in enumerate(theirs):
        for hump in _humps(word):
            spellings[hump].append(at)
    respelled = [list(spellings.get(word.term, ())) if word.kind != "filler" else [] for word in ours]
    for spelling, span in _other_spellings(ours):
        for at in span:
            respelled[at] += (it for it in terms.get(spelling, ()) if theirs[it].kind != "filler")
    for at, word in enumerate(ours):
        if all(hump in terms for hump in _humps(word)):
            respelled[at] += (it for hump in _humps(word) for it in terms[hump])
    their_senses = thesaurus.senses(theirs)
    found = []
    for word, senses, others in zip(ours, thesaurus.senses(ours), respelled, strict=True):
        rivals = [
            at
            for at, other in enumerate(theirs)
            if (senses and thesaurus.exclude_each_other(senses, their_senses[at])) or _negates(word, other)
        ]
        if same := terms.get(word.term):
            found.append(Place("same", same, rivals))
        elif synonyms := [at for at, each in enumerate(their_senses) if each & senses]:
            found.append(Place("synonym", synonyms, rivals))
        elif others := others or [at for at in _alike(word, theirs) if at not in rivals]:
            found.append(Place("respelled", others, rivals))
        else:
            found.append(Place("lacking", [], rivals))
    return found


def _other_spellings(words: Sequence[Word]) -> Iterator[tuple[str, range]]:
    """`node port` as `nodeport`, and `end of life` as `eol`."""
    for at, word in enumerate(words):
        if word.kind == "filler":
            continue
        if at + 1 < len(words):
            yield phrase(word.plain + words[at + 1].plain), range(at, at + 2)
        for end in range(at + 2, min(at + 4, len(words)) + 1):
            if words[end - 1].kind in ("plain", "name") and not (end == at + 2 and word.typed.isupper()):
                yield "".join(each.plain[0] for each in words[at:end]), range(at, end)


def _humps(word: Word) -> list[str]:
    """`NodePort` as `node` and `port`. Nothing for a plain word."""
    humps = [] if word.typed[1:].islower() else _HUMPS.findall(word.typed)
    return [phrase(hump) for hump in humps] if len(humps) > 1 else []


def _alike(word: Word, theirs: Sequence[Word]) -> list[int]:
    """A shortened word, a typo, or a version that is given more exactly."""
    if word.kind == "number":
        return [at for at, other in enumerate(theirs) if other.term.startswith(word.term + ".")]
    if word.kind == "filler" or len(word.plain) < _SHORTEST_PREFIX or not word.plain.isalpha():
        return []
    others = [other.plain for other in theirs if other.plain[0] == word.plain[0] and other.kind != "filler"]
    # Names that are one letter apart are seldom typos: Austria, Australia.
    alike = set(get_close_matches(word.plain, others, cutoff=_TYPO_LIKENESS) if word.kind == "plain" else ())
    alike |= {
        it
        for it in others
        if len(it) >= _SHORTEST_PREFIX
        and (it.startswith(word.plain) or (word.plain.startswith(it) and not _humps(word)))
    }
    return [at for at, other in enumerate(theirs) if other.plain in alike]


def _negates(one: Word, other: Word) -> bool:
    """`mount` and `unmount`."""
    shorter, longer = sorted((one.term, other.term), key=len)
    return len(longer) > len(shorter) and longer.endswith(shorter) and _NEGATING.sub("", longer) == shorter
