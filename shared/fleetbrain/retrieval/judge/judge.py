"""For each of the best entries: whether it answers the question, and if not, which words stand in the way."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from fleetbrain.core.ports import Embedder
from fleetbrain.retrieval.analysis import is_unspaced
from fleetbrain.retrieval.judge import answer_kinds
from fleetbrain.retrieval.judge.cases import Case, cases
from fleetbrain.retrieval.judge.matching import places
from fleetbrain.retrieval.judge.rules import Lack, rule
from fleetbrain.retrieval.judge.statements import neighbourhood
from fleetbrain.retrieval.judge.words import Word, is_light, words_of
from fleetbrain.retrieval.pasted import reports_failure
from fleetbrain.retrieval.ranking import Match

_MOST_DIFFERS = 5
_NAMED_DOUBT = 0.5
"""A word is named in `differs` if its doubt is at least this share of the gravest."""
_REPLACING = ("number", "code", "rival", "same_frame", "joined")
_ASKING = ("who", "when", "where", "how")
_AROUND_A_WORD = re.compile(r"^\W*?(?=[-.$#]?-?\w)|[^\w+#%]+$")


class Judgement(NamedTuple):
    match: Match
    margin: float
    """Above 0 if the entry answers."""
    differs: list[str]
    about_another: bool = False
    """Another version, name, number, direction or attribute. Otherwise the entry is only on the topic."""
    statement: str = ""
    start: int | None = None


def judge(embedder: Embedder, question: str, matches: list[Match], *, pasted: bool) -> list[Judgement]:
    """One for each match, in their order."""
    best: dict[int, tuple[float, Case]] = {}
    for case in cases(embedder, question, matches, pasted=pasted):
        margin = rule(case.evidence.rule).margin(case.evidence)
        if case.rank not in best or margin > best[case.rank][0]:
            best[case.rank] = (margin, case)
    return [
        _judgement(question, match, *best[rank]) if rank in best else unjudged(question, match)
        for rank, match in enumerate(matches)
    ]


def unjudged(question: str, match: Match) -> Judgement:
    """No answer, as far as one can tell without the model."""
    entry, near = match.entry, neighbourhood(match.entry, match.span)
    # Of a paste, the line that says what went wrong.
    line = next((line for line in reversed(question.splitlines()) if reports_failure(line)), question)
    words, asking = words_of(line), answer_kinds.asking_words(line)
    held = places(words, [*words_of(" ".join((entry.title, *entry.questions))), *near.words])
    lacking = [word for word, place in zip(words, held, strict=True) if not place.at and word.kind != "filler"]
    differs = _as_typed(line, (word for word in lacking if not is_light(word) and word.start not in asking))
    return Judgement(match, -1.0, differs, statement=near.text)


def _judgement(question: str, match: Match, margin: float, case: Case) -> Judgement:
    statement, evidence = case.statement, case.evidence
    if margin > 0:
        return Judgement(match, margin, [], False, statement.text, statement.start)
    if evidence.rule == "paste":
        differs = unjudged(question, match).differs
        return Judgement(
            match, margin, differs, bool(differs) and evidence.signals["held_share"] >= 0.5, statement.text
        )
    lacks = [
        lack for lack in evidence.lacks if _replaces(lack) or not (lack.signals["elsewhere"] or lack.signals["light"])
    ]
    # A word that only asks, such as `who`, is named when no other is.
    lacks = [lack for lack in lacks if lack.word.plain not in _ASKING] or lacks
    doubts = [rule(evidence.rule).doubt(lack) for lack in lacks]
    grave = [lack for lack in lacks if lack.decisive] or [
        lack for lack, doubt in zip(lacks, doubts, strict=True) if doubt >= _NAMED_DOUBT * max(doubts)
    ]
    words = [lack.word for lack in grave]
    close = 0 < math.log1p(len(words)) <= evidence.signals["held"]
    about_another = close and (evidence.rule == "fact" or any(map(_replaces, grave)))
    return Judgement(match, margin, _as_typed(question, words), about_another, statement.text)


def _replaces(lack: Lack) -> bool:
    return lack.decisive or any(lack.signals[name] for name in _REPLACING)


def _as_typed(question: str, words: Iterable[Word]) -> list[str]:
    """Each with whatever it is joined to, such as `eu-west-1` for `west`, in the question's order."""
    starts = {word.start for word in words}
    # Without spaces there are no words to show, only the runs of characters that are lacking.
    spaced = "".join(" " if is_unspaced(each) and at not in starts else each for at, each in enumerate(question))
    tokens = (token[0] for token in re.finditer(r"\S+", spaced) if not starts.isdisjoint(range(*token.span())))
    return list(dict.fromkeys(_AROUND_A_WORD.sub("", token)[:80] for token in tokens))[:_MOST_DIFFERS]
