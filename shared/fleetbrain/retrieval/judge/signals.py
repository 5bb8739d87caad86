"""Evidence on whether a statement answers a question."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from fleetbrain.retrieval.judge import answer_kinds
from fleetbrain.retrieval.judge.comparison import Comparison
from fleetbrain.retrieval.judge.rules import Signals
from fleetbrain.retrieval.judge.words import Word, asks_yes_or_no, is_light, words_of

_NEGATIONS = {"not", "no", "never", "without", "non", "neither", "nor", "unable"}
_ASKING = {"what", "which", "who", "when", "where", "why", "how", "whom", "whose"}
_SPARE_TERMS = {word.term for word in words_of("use currently exactly actually please")}
_DEFINITION = re.compile(
    r"(?:what|who)(?:'s| is| are| was| were) (?!the )|.*\b(?:definition|meaning|mean\W*$|(?:kind|type) of)",
    re.IGNORECASE,
)
_DEFINING = re.compile(r"\b(?:is|are|was|were) (?:an?|the|any|one)\b|\b(?:means|refers to)\b")


def of_question(text: str, words: Sequence[Word]) -> dict[str, float]:
    """Its form. `Can I send 400 euros?` may name a number that its answer lacks, and a list of keywords has no verb."""
    yes_or_no = asks_yes_or_no(words)
    return {
        "yes_or_no": yes_or_no,
        "keywords": not yes_or_no and not any(word.plain in _ASKING for word in words),
        "definition": bool(_DEFINITION.match(text)),
    }


def of_overlap(compared: Comparison) -> dict[str, float]:
    """How much the two texts share, and whether they put it together in the same way."""
    ours, theirs, places, held = compared.ours, compared.theirs, compared.places, compared.held
    negated = [any(word.plain in _NEGATIONS for word in each.words) for each in (ours, theirs)]
    together = [each for at in held for each in compared.together(at)]
    return {
        "cosine": ours.vector @ theirs.vector,
        "words": math.log1p(len(compared.telling)),
        "held": math.log1p(len(held)),
        "lacking_share": ours.weights[compared.lacking].sum() / max(ours.weights[compared.telling].sum(), 1e-6),
        "lacks_any": any(not is_light(ours.words[at]) for at in compared.lacking),
        "unmatched_share": theirs.weights[compared.unmatched].sum()
        / max(theirs.weights[compared.their_telling].sum(), 1e-6),
        "unmatched_names": min(sum(theirs.words[other].kind == "name" for other in compared.unmatched), 3) / 3,
        "respelled": sum(places[at].how == "respelled" for at in held),
        "synonyms": sum(places[at].how == "synonym" for at in held),
        "held_beside_rival": any(not compared.matched.issuperset(places[at].rivals) for at in held),
        "least_alike": min((compared.likeness[at].max() for at in held), default=0),
        "together": fmean(together) if together else 0.5,
        "apart": min(together.count(False), 4) / 2,
        "in_order": fmean([min(places[one].at) < max(places[after].at) for one, after in pairwise(held)] or [0.7]),
        "only_we_negate": negated == [True, False],
        "only_they_negate": negated == [False, True],
        "both_negate": all(negated),
    }


def of_statement(compared: Comparison, start: int, title: str) -> dict[str, float]:
    """Their text is a title or a stored question up to `start`, and from there the statement itself."""
    ours, theirs = compared.ours, compared.theirs
    kind = answer_kinds.kind_asked(ours.text)
    stated = bool(kind and answer_kinds.states(kind, theirs.text[start:], ours.text))
    counted = answer_kinds.counts_what_is_asked(theirs.text[start:], ours.text)
    own = [other for other in compared.their_telling if theirs.words[other].start >= start]
    subject = own[:2]
    in_title = {word.term for word in words_of(title) if word.kind != "filler"}
    asked = {ours.words[at].term for at in compared.telling if not is_light(ours.words[at])}
    signals: dict[str, float] = {
        "statement_words": math.log1p(len(own)) / 3,
        "subject_held": fmean([other in compared.matched for other in subject] or [0]),
        "other_subject": any(other not in compared.matched and theirs.words[other].kind == "name" for other in subject),
        "held_by_context": fmean([set(own).isdisjoint(compared.places[at].at) for at in compared.held] or [0]),
        "title_asked": len(in_title & asked) / max(len(in_title), 1),
        "only_title_asked": bool(asked) and asked <= in_title,
        "counted": counted is True,
        "uncounted": counted is False,
        "defines": bool(_DEFINITION.match(ours.text))
        and bool(_DEFINING.search(theirs.text[start:]))
        and asked <= in_title | {theirs.words[it].term for it in own[:8]},
        "kind_stated": stated,
        "kind_unstated": bool(kind) and not stated,
    }
    return signals | ({f"asks_{kind.name}": True} if kind else {})


def of_stored_question(back: Comparison) -> dict[str, float]:
    """`back` compares the entry's stored question with the one that is asked now."""
    stored, asked = back.ours, back.theirs
    kinds = [answer_kinds.kind_asked(each.text) for each in (stored, asked)]
    telling = [at for at in back.telling if not is_light(stored.words[at])]
    lacking = [at for at in telling if at in back.lacking]
    return {
        "stored_question": True,
        "stored_cosine": stored.vector @ asked.vector - 0.8,
        "stored_lacking": stored.weights[lacking].sum() / max(stored.weights[telling].sum(), 1e-6),
        "stored_same_kind": all(kinds) and kinds[0] == kinds[1],
        "stored_other_kind": all(kinds) and kinds[0] != kinds[1],
    }


def is_complete(compared: Comparison, found: Signals) -> bool:
    """Whether they hold every word. Words such as `how often` need not be there, if a thing of their kind is."""
    ours = compared.ours
    # Any number would pass for an amount, so `how deep` must be there itself.
    asking = range(0) if found.get("asks_amount") else answer_kinds.asking_words(ours.text)
    spared = all(ours.words[at].start in asking or ours.words[at].term in _SPARE_TERMS for at in compared.lacking)
    doubtful = ("kind_unstated", "only_we_negate", "stored_other_kind", "respelled")
    return bool(compared.held) and spared and not any(map(found.get, doubtful))
