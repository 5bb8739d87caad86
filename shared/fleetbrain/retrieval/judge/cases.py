"""Gathers, for one entry, the evidence for each of its statements that might answer a question."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from fleetbrain.core.ports import Embedder
from fleetbrain.retrieval.judge import signals
from fleetbrain.retrieval.judge.comparison import Comparison
from fleetbrain.retrieval.judge.matching import places
from fleetbrain.retrieval.judge.quotations import quoted_in
from fleetbrain.retrieval.judge.reading import Reading, read
from fleetbrain.retrieval.judge.rules import Evidence, Lack, Signals
from fleetbrain.retrieval.judge.statements import FACT_CHARS, Statement, best_statements, neighbourhood
from fleetbrain.retrieval.judge.symbols import other_symbols
from fleetbrain.retrieval.judge.terse import admits_ignorance
from fleetbrain.retrieval.judge.words import Word, words_of
from fleetbrain.retrieval.pasted import may_be_pasted
from fleetbrain.retrieval.ranking import Match

_JUDGED = 3
JUDGED_FOR_A_PASTE = 12
"""The noise around a message can push its entry down the list."""
_STATEMENTS_OF_THE_FIRST = 3
_LEAST_SCORE = 0.4
_WORTH_READING = 0.6
_LOOKUP_WORDS = 5
_PLAIN_WORDS = 8
_SHARED_WITH_LACKS = ("yes_or_no", "kind_stated", "stored_question", "stored_lacking")


class Case(NamedTuple):
    """One way in which an entry might answer."""

    rank: int
    statement: Statement
    evidence: Evidence


def cases(embedder: Embedder, text: str, matches: list[Match], *, pasted: bool) -> Iterator[Case]:
    """Only for the best few entries, since each statement costs a run of the model."""
    for rank, match in enumerate(matches[:JUDGED_FOR_A_PASTE]):
        if match.score < _LEAST_SCORE:
            continue
        question = read(embedder, text)
        runner_up = max((each.score for each in matches if each is not match), default=0)
        standing = {"score": match.score, "lead": min(match.score - runner_up, 0.3), "not_first": rank > 0}
        if pasted or may_be_pasted(text):
            yield from _quotation_cases(embedder, question, match, rank, standing)
        if not pasted and rank < _JUDGED:
            yield from _statement_cases(embedder, question, match, rank, standing)


def _quotation_cases(embedder: Embedder, paste: Reading, match: Match, rank: int, standing: Signals) -> Iterator[Case]:
    near = neighbourhood(match.entry, match.span)
    if quoted := quoted_in(paste.text, near.text, match.entry.questions):
        offset, evidence = quoted
        if rank >= _JUDGED and evidence.signals["held_share"] < _WORTH_READING:
            return
        start = offset if len(near.text) > FACT_CHARS else 0
        statement = Statement(near.text[start : start + FACT_CHARS], near.start + start, "")
        cosine = float(paste.vector @ read(embedder, statement.text).vector)
        yield Case(rank, statement, evidence._replace(signals={**evidence.signals, **standing, "cosine": cosine}))


def _statement_cases(
    embedder: Embedder, question: Reading, match: Match, rank: int, standing: Signals
) -> Iterator[Case]:
    entry, near = match.entry, neighbourhood(match.entry, match.span)
    about_entry = {**standing, **signals.of_question(question.text, question.words)}
    stored = closest_question(entry.questions, question.words)
    if stored:
        about_entry |= signals.of_stored_question(Comparison(read(embedder, stored), question))
    nearby = {
        word.start for word, place in zip(question.words, places(question.words, near.words), strict=True) if place.at
    }
    statements = best_statements(entry, near, question.text, question.words, 1 if rank else _STATEMENTS_OF_THE_FIRST)
    for place, statement in enumerate(statements):
        context = " ".join(filter(None, [statement.context and f"{statement.context}:", stored]))
        compared = Comparison(question, read(embedder, f"{context} {statement.text}".strip()))
        if not compared.held or admits_ignorance(statement.text):
            continue
        found = (
            about_entry | signals.of_overlap(compared) | signals.of_statement(compared, len(context), statement.context)
        )
        shared = {name: found.get(name, 0) for name in _SHARED_WITH_LACKS}
        lacks = [
            lack._replace(signals={**lack.signals, **shared, "elsewhere": lack.word.start in nearby})
            for lack in compared.lacks()
        ]
        lacks += other_symbols(question.text, compared.theirs.text)
        if len(entry.content) <= FACT_CHARS:
            if found["kind_unstated"] and question.words[0].plain in ("who", "when", "where", "how"):
                lacks.append(Lack(question.words[0], {}, decisive=True))
            evidence = Evidence("fact", found, lacks, signals.is_complete(compared, found))
        else:
            found |= {
                "opening": statement.start == 0,
                "later_choice": place > 0,
                "length": math.log(len(near.text)) / 5,
            }
            complete = signals.is_complete(compared, found) and _is_plain(compared, found)
            evidence = Evidence("lookup" if len(compared.telling) <= _LOOKUP_WORDS else "prose", found, lacks, complete)
        yield Case(rank, statement, evidence)


def _is_plain(compared: Comparison, found: Signals) -> bool:
    """A long sentence, or one with its title, may hold the words by chance."""
    return len(compared.unmatched) <= _PLAIN_WORDS and not found["held_by_context"] and not found["apart"]


def closest_question(questions: tuple[str, ...], words: list[Word]) -> str | None:
    asked = {word.term for word in words}

    def shared(question: str) -> float:
        terms = {word.term for word in words_of(question)}
        return len(terms & asked) / max(len(terms | asked), 1)

    return max(questions, key=shared, default=None)
