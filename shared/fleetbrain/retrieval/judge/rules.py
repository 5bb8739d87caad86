"""From evidence to odds. The weights are fitted by `benchmarks/fit_judge.py`; docs/benchmarks.md has the method."""

import json
import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

from fleetbrain.retrieval.judge.words import Word

RuleName = Literal["fact", "lookup", "prose", "paste", "rewording"]
Signals = Mapping[str, float]

_COMPLETE_MARGIN = 1.5


class Lack(NamedTuple):
    """A word that one text has and the other has not."""

    word: Word
    signals: Signals
    decisive: bool = False
    """It rules the text out, whatever else speaks for it: 18 stands where 22 was asked for."""


class Evidence(NamedTuple):
    rule: RuleName
    signals: Signals
    """About the two texts as wholes."""
    lacks: list[Lack]
    complete: bool = False
    """The text has all that was asked, in so many words. That is a yes, whatever the weights make of it."""

    @property
    def ruled_out(self) -> bool:
        return any(lack.decisive for lack in self.lacks)


class Rule(NamedTuple):
    """Log odds: a weighted sum of the signals, less a doubt for the words that are lacking."""

    weights: Signals
    doubt_weights: Signals
    line: float
    """The log odds from which the answer is yes."""

    def doubt(self, lack: Lack) -> float:
        """Never below 0: a lacking word may be harmless, but it does not help."""
        return math.log1p(math.exp(_weighted(self.doubt_weights, lack.signals)))

    def margin(self, evidence: Evidence) -> float:
        """Above 0 for yes. Doubts add up in squares, so that a grave one outweighs many slight ones."""
        odds = _weighted(self.weights, evidence.signals) - math.hypot(*map(self.doubt, evidence.lacks))
        if evidence.ruled_out:
            return min(odds - self.line, -1.0)
        return max(odds - self.line, _COMPLETE_MARGIN) if evidence.complete else odds - self.line


@cache
def rule(name: RuleName) -> Rule:
    return Rule(**json.loads(files(__package__).joinpath("weights.json").read_text("utf-8"))[name])


def _weighted(weights: Signals, signals: Signals) -> float:
    return weights["bias"] + sum(weights.get(name, 0.0) * value for name, value in signals.items())
