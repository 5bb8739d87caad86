"""Two texts, word by word: what the first has that the second lacks, and what the second has in its place."""

import re
from collections.abc import Iterator
from functools import cached_property

from fleetbrain.retrieval.judge import answer_kinds
from fleetbrain.retrieval.judge.matching import Place, places
from fleetbrain.retrieval.judge.reading import Reading
from fleetbrain.retrieval.judge.rules import Lack
from fleetbrain.retrieval.judge.words import Word, asks_yes_or_no, is_light

_ARTICLES = {"the", "a", "an", "our", "my", "its", "their", "your", "this"}
_PREPOSITIONS = {"for", "in", "on", "at", "of", "from", "with", "into", "by"}
_BEFORE_A_VERB = {"i", "we", "you", "to", "it", "they"}
_JOINTS = ("", "-", ".", "_", "/")
_NEAR = 3
_SOURCE_WORDS = 5
_CLAUSE_END = re.compile(r"[.?!:;,]\s")


class Comparison:
    """Words are named by their position: `at` is one of ours, and `other` one of theirs."""

    def __init__(self, ours: Reading, theirs: Reading) -> None:
        self.ours = ours
        self.theirs = theirs
        self.places = places(ours.words, theirs.words)
        for at in [at for at in range(len(ours.words)) if self._is_misplaced(at)]:
            self.places[at] = Place("lacking", [], self.places[at].rivals)
        self.matched = {other for place in self.places for other in place.at}
        self.their_telling = [other for other, word in enumerate(theirs.words) if word.kind != "filler"]
        self.unmatched = [other for other in self.their_telling if other not in self.matched]
        # A small word such as `up` tells something only where the other text has `down`.
        self.telling = [at for at, word in enumerate(ours.words) if word.kind != "filler" or self._has_rival(at)]
        self.held = [at for at in self.telling if self.places[at].at]
        self.lacking = [at for at in self.telling if not self.places[at].at]
        self.likeness = ours.word_vectors @ theirs.word_vectors.T

    @cached_property
    def reversed(self) -> list[int]:
        """Our words that they have on the other side of `to`, as in `MySQL to PostgreSQL`."""
        theirs = set(_directions(self.theirs))

        def go(source: int, goal: int) -> bool:
            return any((one, other) in theirs for one in self.places[source].at for other in self.places[goal].at)

        turned = (pair for pair in _directions(self.ours) if go(*reversed(pair)) and not go(*pair))
        verbs = {at - 1 for at, word in enumerate(self.ours.words) if word.plain == "from"}
        return sorted({at for pair in turned for at in pair} - verbs) or self._swapped_roles()

    def _swapped_roles(self) -> list[int]:
        """`What depends on X?` where they say what X depends on, and `Who does X report to?` where X is reported to."""
        ours, theirs = self.ours.words, self.theirs.words
        if len(self.held) < 2 or ours[0].plain not in ("who", "what"):
            return []
        asks_subject = self.held[0] == 1
        verb = self.held[0] if asks_subject else self.held[-1]
        active = [
            other
            for other in self.places[verb].at
            if theirs[other].plain == ours[verb].plain + ("" if asks_subject else "s")
        ]
        if not (active and (ours[verb].plain.endswith("s") if asks_subject else ours[1].plain == "does")):
            return []
        named = [at for at in self.held if at != verb]
        before = [all(other < active[0] for other in self.places[at].at) for at in named]
        after = [all(other > active[0] for other in self.places[at].at) for at in named]
        return named if all(before if asks_subject else after) else []

    def together(self, at: int) -> list[bool]:
        """For each word next to this one that they hold: whether they have the two close together too."""
        sides = (_beside(self.ours.words, at, step) for step in (-1, 1))
        return [
            min(abs(one - other) for one in self.places[at].at for other in self.places[side].at) <= _NEAR
            for side in sides
            if side is not None and self.places[side].at
        ]

    def in_its_place(self, at: int) -> list[int]:
        """Their unmatched words that stand where this one would: beside the same neighbour, on the same side."""
        found = []
        for step in (-1, 1):
            if (side := _beside(self.ours.words, at, step)) is None:
                continue
            for anchor in self.places[side].at:
                other = _beside(self.theirs.words, anchor, -step)
                if other is not None and other not in self.matched and abs(abs(other - anchor) - abs(side - at)) <= 1:
                    found.append(other)
                    break
        return found

    def lacks(self) -> list[Lack]:
        """The words that they lack, or have the other way round."""
        return [self._lack(at) for at in (*self.lacking, *self.reversed)]

    def _lack(self, at: int) -> Lack:
        word, signals = self.ours.words[at], self._own_signals(at) | self._their_signals(at)
        foreign = self._is_foreign and (len(word.plain) > _NEAR or not word.plain.isascii())
        rivals = self.places[at].rivals
        replaced = signals["replaced_in_kind"] or any(other in rivals for other in self.in_its_place(at))
        # `Is it enabled?` is answered by `It is disabled`, but only for the same subject.
        settled = asks_yes_or_no(self.ours.words) and word.kind != "name" and at != self.telling[0]
        return Lack(word, signals, at in self.reversed or foreign or bool(replaced and not settled))

    def _own_signals(self, at: int) -> dict[str, float]:
        """What kind of word it is, and how much of the question hangs on it."""
        ours, word = self.ours, self.ours.words[at]
        before = ours.words[at - 1].plain if at else ""
        return {
            "number": word.kind == "number",
            "name": word.kind == "name",
            "code": word.kind == "name" and not word.plain.isalpha(),
            "filler": word.kind == "filler",
            "light": is_light(word),
            "verb_like": word.plain.endswith(("ed", "ing", "ly")),
            "weight": ours.weights[at] / 8,
            "relative_weight": ours.weights[at] / max(ours.weights[self.telling].mean(), 1e-6),
            "central": ours.word_vectors[at] @ ours.vector,
            "pieces": min(ours.pieces[at], 4) / 2,
            "share": 1 / len(self.telling),
            "asks": word.start in answer_kinds.asking_words(ours.text),
            "first": at == self.telling[0],
            "last": at == self.telling[-1],
            "after_article": before in _ARTICLES,
            "after_preposition": before in _PREPOSITIONS,
            "after_subject": before in _BEFORE_A_VERB,
            "qualifies": at + 1 < len(ours.words) and ours.words[at + 1].kind != "filler",
        }

    def _their_signals(self, at: int) -> dict[str, float]:
        """Whether the other text implies the word, or has another in its place."""
        ours, theirs, word = self.ours, self.theirs, self.ours.words[at]
        instead = self.in_its_place(at)
        beside_held = [ours.words[side] for side in (at - 1, at + 1) if side in self.held]
        return {
            "asks_what_is_stated": word.start in answer_kinds.asking_words(ours.text) and self._states_the_kind,
            "rival": self._has_rival(at),
            "replaced": len(instead),
            "replaced_by_alike": self.likeness[at, instead].max(initial=0),
            "replaced_in_kind": word.kind != "plain"
            and any(theirs.words[other].kind == word.kind for other in instead),
            "other_number": word.kind == "number"
            and any(theirs.words[other].kind == "number" for other in self.unmatched),
            "same_frame": any(self._same_frame(at, other) for other in self.unmatched),
            "beside_held": len(beside_held),
            "joined": any(
                ours.text[min(word.end, it.end) : max(word.start, it.start)] in _JOINTS for it in beside_held
            ),
            "closest": self.likeness[at, self.their_telling].max(initial=0),
            "closest_unmatched": self.likeness[at, self.unmatched].max(initial=0),
            "implied": ours.word_vectors[at] @ theirs.vector,
        }

    @cached_property
    def _is_foreign(self) -> bool:
        """To an English model, all words of another language are alike."""
        pieces = [self.ours.pieces[at] for at, word in enumerate(self.ours.words) if word.kind in ("plain", "filler")]
        accented = any(word.kind == "plain" and not word.plain.isascii() for word in self.ours.words)
        return accented or (len(pieces) > _NEAR and sum(each > 1 for each in pieces) >= 0.6 * len(pieces))

    @cached_property
    def _states_the_kind(self) -> bool:
        kind = answer_kinds.kind_asked(self.ours.text)
        return bool(kind and answer_kinds.states(kind, self.theirs.text, self.ours.text))

    def _has_rival(self, at: int) -> bool:
        return not self.places[at].at and not self.matched.issuperset(self.places[at].rivals)

    def _same_frame(self, at: int, other: int) -> bool:
        """Whether the very same words stand on both sides of the two."""
        ours, theirs = self.ours.words, self.theirs.words
        if not 0 < other < len(theirs) - 1:
            return False
        sides = (step for step in (-1, 1) if 0 <= at + step < len(ours))
        return all(ours[at + step].term == theirs[other + step].term for step in sides)

    def _is_misplaced(self, at: int) -> bool:
        """A number belongs to the word before it: `Node 18 needs 22 MB` does not hold `Node 22`."""
        ours, theirs = self.ours.words, self.theirs.words
        if not at or ours[at].kind != "number" or ours[at - 1].kind == "filler":
            return False
        following = {other + 1 for other in self.places[at - 1].at if other + 1 < len(theirs)}
        numbers = {other for other in following if theirs[other].kind == "number"}
        # In a list or a range, such as `Node 18, 20 and 22`, the later numbers belong to it too.
        for other in range(min(numbers, default=len(theirs)) + 1, len(theirs)):
            if other - 1 in numbers and theirs[other].kind in ("number", "filler"):
                numbers.add(other)
        return bool(numbers) and numbers.isdisjoint(self.places[at].at)


def _beside(words: list[Word], at: int, step: int) -> int | None:
    """The next word on that side that is no filler, if there is one close by."""
    for side in range(at + step, at + step * (_NEAR + 1), step):
        if 0 <= side < len(words) and words[side].kind != "filler":
            return side
    return None


def _directions(reading: Reading) -> Iterator[tuple[int, int]]:
    """A source and a goal, for each `A … to B` and each `B from A` within one clause."""
    words = reading.words

    def telling(start: int, stop: int, at: int) -> Iterator[int]:
        for other in range(max(start, 0), min(stop, len(words))):
            between = reading.text[words[min(at, other)].start : words[max(at, other)].start]
            if words[other].kind != "filler" and not _CLAUSE_END.search(between):
                yield other

    for at, word in enumerate(words):
        if word.plain in ("to", "into", "than", "from"):
            after = list(telling(at + 1, at + 1 + _NEAR, at))[:2]
            if word.plain == "from":
                yield from ((source, goal) for source in after[:1] for goal in telling(at - 1, at, at))
            else:
                yield from ((source, goal) for source in telling(at - _SOURCE_WORDS, at, at) for goal in after[:1])
