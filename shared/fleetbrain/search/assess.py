"""Whether the brain answers a question: retrieve, load, and judge. Nothing here writes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Unavailable
from fleetbrain.core.filters import Filters
from fleetbrain.results import Reason
from fleetbrain.retrieval.judge.cases import JUDGED_FOR_A_PASTE
from fleetbrain.retrieval.judge.conflicts import answer_differently
from fleetbrain.retrieval.judge.judge import Judgement, judge, unjudged
from fleetbrain.retrieval.judge.statements import FACT_CHARS
from fleetbrain.retrieval.judge.terse import is_off_topic
from fleetbrain.retrieval.pasted import is_pasted, telling_part
from fleetbrain.retrieval.query import DEFAULT_THRESHOLD, parse_query
from fleetbrain.retrieval.ranking import Match
from fleetbrain.search.questions import question_key
from fleetbrain.search.search import Found, search, shut_out
from fleetbrain.services import Services

THRESHOLD = 0.35
"""Lower than `search_brain`'s. These hits come with a verdict, so one more costs a glance and misleads nobody."""

_LONE_FACT_THRESHOLD = 0.38
_LOADED = 5
_VOUCHED_FOR = 3.0
"""The margin of an entry that was stored as the answer to this very question."""
_WITH_AN_ANSWER_SECONDS = 2.0
_BARELY = 0.01
_NEARLY_AS_GOOD = 2.0


@dataclass(frozen=True)
class Assessment:
    found: Found
    judgements: list[Judgement]
    """One for each match. The entry that answers is first; without one, they are in the order of the search."""
    reason: Reason | None
    """Why the first entry is no answer. None if it is one, or if there is none."""

    @property
    def answered(self) -> bool:
        return bool(self.judgements) and self.reason is None


def assess(
    services: Services,
    question: str,
    filters: Filters,
    *,
    limit: int = _LOADED,
    literal: bool = False,
    answer: Entry | None = None,
) -> Assessment:
    """`question` is in stored form. `answer` is an entry that a claim points to, which the index may not know yet."""
    text, limit = telling_part(question), max(limit, loaded_for(question))
    query = parse_query(text)
    has_operators = bool(query.phrases or query.excluded) and not literal and not is_pasted(question)
    if has_operators:
        found = _search(services, text, filters, limit, answer, literal=False)
        if (assessment := _judged(services, question, query.text, found)).answered:
            return assessment
    found = _search(services, text, filters, limit, answer, literal=True)
    # Read as plain text, `timeout -staging` finds the very entry that it meant to leave out. That is shown, not found.
    barred = [each.entry.entry_id for each in found.matches if has_operators and shut_out(each.entry, query)]
    return _judged(services, question, text, found, barred)


def loaded_for(question: str) -> int:
    return JUDGED_FOR_A_PASTE if is_pasted(question) else _LOADED


def _search(
    services: Services, text: str, filters: Filters, limit: int, answer: Entry | None, *, literal: bool
) -> Found:
    try:
        found = search(
            services,
            text,
            filters,
            limit,
            threshold=THRESHOLD,
            literal=literal,
            timeout=_WITH_AN_ANSWER_SECONDS if answer else None,
        )
    except Unavailable:
        if not answer:
            raise
        found = Found([], {}, None)
    if not any(map(_is_relevant, found.matches)):
        found = replace(found, matches=[])
    if not answer:
        return found
    others = [each for each in found.matches if each.entry.entry_id != answer.entry_id]
    own = [each for each in found.matches if each.entry.entry_id == answer.entry_id] or [Match(answer, 1.0, (0, 0))]
    return replace(found, matches=[*own, *others])


def _is_relevant(match: Match) -> bool:
    """Enough to turn `missing` into `weak`. A long note has more chances than a fact to resemble anything."""
    return match.score >= (_LONE_FACT_THRESHOLD if len(match.entry.content) <= FACT_CHARS else DEFAULT_THRESHOLD)


def _judged(services: Services, question: str, text: str, found: Found, barred: Sequence[str] = ()) -> Assessment:
    try:
        judgements = judge(services.indexer.judge_embedder(), text, found.matches, pasted=is_pasted(question))
    except Unavailable:  # Without the model there is only what a claim points to.
        judgements = [unjudged(text, each) for each in found.matches]
    judgements = [_vouched_for(each, question) for each in judgements]
    passing = [each for each in judgements if each.margin > 0 and each.match.entry.entry_id not in barred]
    passing.sort(key=lambda each: (each.match.entry.stale, -each.margin))
    if not passing:
        reason: Reason = "differs" if judgements and judgements[0].about_another else "related"
        return Assessment(found, judgements, reason if judgements else None)
    best, *others = passing
    rivals = [
        each
        for each in others
        if not each.match.entry.stale
        and each.margin > min(best.margin, _VOUCHED_FOR) - _NEARLY_AS_GOOD
        and answer_differently(text, best.statement, each.statement)
    ]
    first = [best, *rivals]
    ordered = [*first, *(each for each in judgements if each not in first)]
    return Assessment(found, ordered, "stale" if best.match.entry.stale else "conflict" if rivals else None)


def _vouched_for(judgement: Judgement, question: str) -> Judgement:
    """An agent's word that an entry answers is taken, but text on another subject yields to an entry that answers."""
    entry = judgement.match.entry
    if question.lower() == entry.entry_id:
        return judgement._replace(margin=_VOUCHED_FOR, differs=[])
    if question_key(question) in map(question_key, entry.questions):
        judgement = judgement._replace(margin=_VOUCHED_FOR, differs=[])
    if judgement.margin > 0 and is_off_topic(entry.content, question):
        return judgement._replace(margin=_BARELY)
    return judgement
