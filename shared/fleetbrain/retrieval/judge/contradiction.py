"""Whether two short statements give one subject two values. Two that differ in their subject too can both be true."""

from difflib import SequenceMatcher
from functools import cached_property

from fleetbrain.core.ports import Embedder
from fleetbrain.retrieval.judge.comparison import Comparison
from fleetbrain.retrieval.judge.quantities import Quantity, quantities
from fleetbrain.retrieval.judge.reading import read
from fleetbrain.retrieval.judge.statements import FACT_CHARS
from fleetbrain.retrieval.judge.words import is_light, words_of

NEGATIONS = ("not", "no", "never", "nicht", "kein", "keine", "pas", "不")

_SUBJECT_WORDS = 2
_VALUE_WORDS = 3
_ALIKE_WORDS = 0.6
"""The cosine from which the model takes two words, in their sentences, for the same."""
_SHARED = 0.4
_QUALIFYING = ("in", "for", "at", "on", "under")
_ONE_SUBJECT = ("own", "administ", "lead", "maintain")
"""After these verbs it is the object that is talked about."""
_MANY_VALUED = ("support", "includ", "has", "have", "offer", "can", "accept", "contain", "also", "provid")


class Side:
    """One statement, as it differs from the other."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.words = comparison.ours.words
        self.amounts = quantities(comparison.ours.text, self.words)
        others = quantities(comparison.theirs.text, comparison.theirs.words)
        self.own_amounts = [each for each in self.amounts if not any(map(each.equals, others))]
        self._counted = {at for each in self.amounts for at in each.words}
        denials = [at for at, word in enumerate(self.words) if word.plain in NEGATIONS and at not in self._counted]
        self.negated = len(denials) % 2 == 1

    @cached_property
    def telling(self) -> list[int]:
        """Its words, apart from amounts and denials."""
        apart = (at for at in self.comparison.telling if at not in self._counted)
        return [at for at in apart if self.words[at].plain not in NEGATIONS]

    @cached_property
    def own(self) -> list[int]:
        return [at for at in self.telling if at in self.comparison.lacking and not is_light(self.words[at])]

    @cached_property
    def opposed(self) -> list[int]:
        return [at for at in self.own if self.comparison.places[at].rivals]

    @property
    def names(self) -> list[int]:
        return [at for at in self.own if self.words[at].kind == "name"]

    @property
    def unexplained(self) -> list[int]:
        """Own words that the other statement has nothing like."""
        return [at for at in self.own if self.comparison.likeness[at].max() < _ALIKE_WORDS]

    def is_label(self, amount: Quantity) -> bool:
        """As in `Node 18`: it says which one is meant, where the sentence goes on to say something of it."""
        at, later = amount.words.start, [each for each in self.own_amounts if each.words.start >= amount.words.stop]
        early = sum(word.kind != "filler" for word in self.words[:at]) <= _VALUE_WORDS
        goes_on = any(word.kind != "filler" and not is_light(word) for word in self.words[amount.words.stop :])
        names_one = amount.kind == "code" or (
            amount.kind == "number"
            and (at <= 1 or self.words[at - 1].kind == "name" or (later and at - 1 in self.telling))
        )
        return bool(names_one and early and goes_on)


def sides(embedder: Embedder, one: str, other: str) -> tuple[Side, Side]:
    first, second = read(embedder, one), read(embedder, other)
    return Side(Comparison(first, second)), Side(Comparison(second, first))


def contradict(embedder: Embedder, one: str, other: str) -> bool:
    if max(len(one), len(other)) > FACT_CHARS or not (words_of(one) and words_of(other)):
        return False
    ours, theirs = both = sides(embedder, one, other)
    if any(len(side.telling) - len(side.own) < max(1, _SHARED * len(side.telling)) for side in both):
        return False
    if all(side.own_amounts for side in both):
        return _amounts_differ(ours, theirs)
    if ours.negated != theirs.negated:  # `not enabled` says the same as `disabled`.
        return not any(side.opposed or side.own_amounts or side.names or side.unexplained for side in both)
    return _one_value_differs(ours, theirs)


def _amounts_differ(ours: Side, theirs: Side) -> bool:
    both = (ours, theirs)
    if not any(one.kind == other.kind for one in ours.own_amounts for other in theirs.own_amounts):
        return False
    if any(side.opposed for side in both) or ours.negated != theirs.negated:
        return False
    if all(any(map(side.is_label, side.own_amounts)) for side in both):
        return False
    if ours.comparison.reversed or all(side.telling[0] in side.unexplained for side in both):
        return False
    if _same_frame(ours, theirs):  # Then a word that differs is there on purpose.
        return not (ours.own and theirs.own) and not any(side.names or _narrows(side) for side in both)
    if any(side.names for side in both):
        return False
    return not any(
        side.comparison.in_its_place(at) and _qualifies(side, at) for side in both for at in side.unexplained
    )


def _one_value_differs(ours: Side, theirs: Side) -> bool:
    """The same sentence, but for one short run of words that is not its subject."""
    runs = _differing_runs(ours, theirs)
    if len(runs) != 1 or not (ours.own and theirs.own):
        return False
    [(run, other_run)] = runs
    before = [word for word in ours.words[: run.start] if word.kind != "filler"]
    if max(len(run), len(other_run)) > _VALUE_WORDS + 1:
        return False
    if any(word.term in _ONE_SUBJECT for word in ours.words[run.stop : run.stop + 2]):
        return True
    if not before:
        return False
    follows = ours.words[run.start - 1].plain
    measures = [each for each in ours.amounts if each.kind not in ("code", "date") and not ours.is_label(each)]
    if (measures or follows == "for") and follows in _QUALIFYING:  # The same value, in another place.
        return False
    if ours.opposed:
        return not measures
    if len(before) < _SUBJECT_WORDS or any(word.term in _MANY_VALUED for word in ours.words[: run.start]):
        return False
    if any(each.words.start >= run.stop for each in measures):
        return False
    is_last = sum(word.kind != "filler" for word in ours.words[run.stop :]) <= 1
    return bool(ours.names and theirs.names) or (is_last and bool(ours.unexplained and theirs.unexplained))


def _differing_runs(ours: Side, theirs: Side) -> list[tuple[range, range]]:
    one, other = ([word.term for word in side.words] for side in (ours, theirs))
    steps = SequenceMatcher(None, one, other, autojunk=False).get_opcodes()
    runs = [(range(a, b), range(c, d)) for step, a, b, c, d in steps if step != "equal"]
    return [
        pair
        for pair in runs
        if any(at in side.comparison.telling for side, run in zip((ours, theirs), pair, strict=True) for at in run)
    ]


def _same_frame(ours: Side, theirs: Side) -> bool:
    """Whether they were written to one pattern, and are not two wordings."""
    one, other = ([word.term if word.kind != "number" else "0" for word in side.words] for side in (ours, theirs))
    return SequenceMatcher(None, one, other, autojunk=False).ratio() >= 0.7


def _narrows(side: Side) -> bool:
    """As `for contractors` does, where the other statement has nothing in its place."""
    return any(_qualifies(side, at) or side.words[at - 1].plain in _QUALIFYING for at in side.unexplained)


def _qualifies(side: Side, at: int) -> bool:
    """As `paternity` does in `paternity leave`."""
    return at + 1 < len(side.words) and at + 1 in side.comparison.held
