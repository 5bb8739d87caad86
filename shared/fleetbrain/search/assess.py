"""Whether the brain answers a question: retrieve, load, and judge. Nothing here writes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from fleetbrain.core import votes
from fleetbrain.core.entry import Entry
from fleetbrain.core.errors import Unavailable
from fleetbrain.core.filters import Filters
from fleetbrain.core.votes import Standing
from fleetbrain.results import Reason
from fleetbrain.retrieval.judge.cases import JUDGED_FOR_A_PASTE
from fleetbrain.retrieval.judge.conflicts import answer_differently
from fleetbrain.retrieval.judge.judge import Judgement, judge, unjudged
from fleetbrain.retrieval.judge.rewording import first_wording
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
    standings: dict[str, Standing]
    """Of each match, by entry id."""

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
    answers = [*filter(None, [answer]), *_said_to_answer(services, question, filters)]
    has_operators = bool(query.phrases or query.excluded) and not literal and not is_pasted(question)
    if has_operators:
        found = _search(services, text, filters, limit, answers, literal=False)
        if (assessment := _judged(services, question, query.text, found)).answered:
            return assessment
    found = _search(services, text, filters, limit, answers, literal=True)
    # Read as plain text, `timeout -staging` finds the very entry that it meant to leave out. That is shown, not found.
    barred = [each.entry.entry_id for each in found.matches if has_operators and shut_out(each.entry, query)]
    return _judged(services, question, text, found, barred)


def loaded_for(question: str) -> int:
    return JUDGED_FOR_A_PASTE if is_pasted(question) else _LOADED


def _said_to_answer(services: Services, question: str, filters: Filters) -> list[Entry]:
    """The entries that have helped an agent with this very wording, or their corrections. It may share no word."""
    key, found = question_key(question), []
    entries = services.ledger.get_many(votes.said_to_answer(services.store, key)[-_LOADED:])
    for standing in votes.standings(services.store, entries):
        entry = services.ledger.latest_correction(standing.entry) if key in standing.questions("answers") else None
        if entry and entry.active and filters.admits(entry):
            found.append(replace(entry, questions=(*entry.questions, question)))
    return found


def _search(
    services: Services, text: str, filters: Filters, limit: int, answers: list[Entry], *, literal: bool
) -> Found:
    try:
        found = search(
            services,
            text,
            filters,
            limit,
            threshold=THRESHOLD,
            literal=literal,
            timeout=_WITH_AN_ANSWER_SECONDS if answers else None,
        )
    except Unavailable:
        if not answers:
            raise
        found = Found([], {}, None)
    if not any(map(_is_relevant, found.matches)):
        found = replace(found, matches=[])
    searched = {each.entry.entry_id: each for each in found.matches}
    known = {it.entry_id: searched.get(it.entry_id, Match(it, 1.0, (0, 0)))._replace(entry=it) for it in answers}
    return replace(found, matches=[*known.values(), *(searched[name] for name in searched if name not in known)])


def _is_relevant(match: Match) -> bool:
    """Enough to turn `missing` into `weak`. A long note has more chances than a fact to resemble anything."""
    return match.score >= (_LONE_FACT_THRESHOLD if len(match.entry.content) <= FACT_CHARS else DEFAULT_THRESHOLD)


def _judged(services: Services, question: str, text: str, found: Found, barred: Sequence[str] = ()) -> Assessment:
    standings = {it.entry.entry_id: it for it in votes.standings(services.store, [it.entry for it in found.matches])}
    matches = [each._replace(entry=standings[each.entry.entry_id].renewed) for each in found.matches]
    try:
        judgements = judge(services.indexer.judge_embedder(), text, matches, pasted=is_pasted(question))
    except Unavailable:  # Without the model there is only what a claim points to.
        judgements = [unjudged(text, each) for each in matches]
    judgements = [_vouched_for(each, question) for each in judgements]

    def standing(judgement: Judgement) -> Standing:
        return standings[judgement.match.entry.entry_id]

    passing = [each for each in judgements if each.margin > 0 and each.match.entry.entry_id not in barred]
    passing = [each for each in passing if not _is_ruled_out(services, standing(each), question)]
    passing.sort(key=lambda each: (bool(standing(each).reports), each.match.entry.stale, -each.margin))
    if not passing:
        unanswered: Reason = "differs" if judgements and judgements[0].about_another else "related"
        return Assessment(found, judgements, unanswered if judgements else None, standings)
    best, *others = passing
    reason: Reason | None = "disputed" if standing(best).reports else "stale" if best.match.entry.stale else None
    rivals = [
        each
        for each in others
        if not (reason or standing(each).reports or each.match.entry.stale)
        and each.margin > min(best.margin, _VOUCHED_FOR) - _NEARLY_AS_GOOD
        and not (standing(each).is_true_beside(best.match.entry) or standing(best).is_true_beside(each.match.entry))
        and _disagree(services, question, text, best, each)
    ]
    first = [best, *rivals]
    ordered = [*first, *(each for each in judgements if each not in first)]
    return Assessment(found, ordered, "conflict" if rivals else reason, standings)


def _is_ruled_out(services: Services, standing: Standing, question: str) -> bool:
    """Whether an agent has said that the entry does not answer this question, in this wording or a close one."""
    refused, key = standing.questions("not_an_answer"), question_key(question)
    if key in refused or not refused or key in standing.questions("answers"):
        return key in refused
    with suppress(Unavailable):
        return first_wording(services.indexer.judge_embedder(), question, list(refused.values())) is not None
    return False


def _disagree(services: Services, question: str, text: str, one: Judgement, other: Judgement) -> bool:
    both = min(one.margin, other.margin) > _BARELY and all(
        question_key(question) in map(question_key, each.match.entry.questions) for each in (one, other)
    )
    # A short entry's statement also has its title, which may be the question itself.
    texts = (
        it.match.entry.content if len(it.match.entry.content) <= FACT_CHARS else it.statement for it in (one, other)
    )
    with suppress(Unavailable):
        return answer_differently(services.indexer.judge_embedder(), text, *texts, both_stored_for_it=both)
    return both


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
