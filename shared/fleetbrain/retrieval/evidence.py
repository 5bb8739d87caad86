"""The score of a candidate: how much speaks for it, whatever else was found. 0.5 means the same in every mode."""

import math
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetbrain.core.ports import Candidates, Floats
from fleetbrain.retrieval.analysis import is_ideographic
from fleetbrain.retrieval.bm25 import K1, idf
from fleetbrain.retrieval.calibration import Calibration
from fleetbrain.retrieval.query import DEFAULT_THRESHOLD, Mode, Query


class Scale(NamedTuple):
    """The raw evidence that scores 0.5, 0.75 and 1."""

    related: float
    """In a large brain, about one unrelated question in a hundred finds this much."""
    answers: float
    most: float


_SCALES: dict[Mode, Scale] = {
    "hybrid": Scale(0.48, 0.75, 1.4),
    "semantic": Scale(0.45, 0.65, 1.0),
    "keyword": Scale(0.45, 0.75, 1.0),
}
_SCORES = (0.0, DEFAULT_THRESHOLD, 0.75, 1.0)
_FULL_COVERAGE = 0.4  # what holding every word adds to a cosine

# The best of many unrelated entries is closer than the best of few, so a small brain can afford a lower line.
_SMALL_BRAIN, _LARGE_BRAIN = 30, 3_000
_LINE_FOR_A_TENFOLD = 0.05

# Chinese is matched by pairs of characters. About half of them straddle two words, so a rewording cannot hold them.
_STRADDLING = 0.7

_RARE_ENTRIES = 5
_RARE_SHARE = 0.001

_NUMBER_PAIR = re.compile(r"(\d+)_(\d+)")


def scores(query: Query, candidates: Candidates, mode: Mode, calibration: Calibration) -> Floats:
    """From 0 to 1. An entry that still waits for its vectors is judged by its words."""
    if not query.words:
        return np.zeros(len(candidates.entry_ids), np.float32)
    share, coverage = held_share(query, candidates), _coverage(query, candidates)
    allowance = 1 + _STRADDLING * sum(map(is_ideographic, query.words)) / len(query.words)
    by_words = _scaled(((share + coverage) / 2 * allowance).astype(np.float32), "keyword", candidates.total)
    if mode == "keyword":
        return by_words
    evidence = calibration(candidates.cosine)
    if mode == "hybrid":
        # Squared, since a word or two in common is often chance. Coverage is lower where a long entry scatters them.
        evidence = evidence + _FULL_COVERAGE * share * np.minimum(share, coverage * (1 + K1))
    return np.where(candidates.centroids.any(axis=1), _scaled(evidence, mode, candidates.total), by_words)


def term_weights(candidates: Candidates) -> Floats:
    """How much each term tells. One that the brain lacks tells most, and counts against every entry."""
    return np.array([idf(frequency, candidates.total) for frequency in candidates.frequencies], np.float32)


def held_share(query: Query, candidates: Candidates) -> Floats:
    """How much of the query's words each entry holds, by weight."""
    weights = term_weights(candidates)[: len(query.words)]
    share: Floats = weights @ candidates.held[: len(query.words)] / weights.sum()
    return share


def holds_every_word(query: Query, candidates: Candidates) -> NDArray[np.bool_]:
    return np.logical_and(candidates.held[: len(query.words)].all(axis=0), bool(query.words))


def with_whole_versions(query: Query, candidates: Candidates) -> Candidates:
    """The 1 and the 27 of `1.27` count as held only where they stand together: not in `1.270` or `27.1`."""
    pairs_of: dict[str, list[int]] = {}
    for row, term in enumerate(query.terms):
        if (pair := _NUMBER_PAIR.fullmatch(term)) and term.replace("_", ".") in query.text:
            for number in pair.groups():
                pairs_of.setdefault(number, []).append(row)
    held = candidates.held.copy()
    for row, word in enumerate(query.words):
        if word in pairs_of:
            held[row] &= held[pairs_of[word]].any(axis=0)
    return replace(candidates, held=held)


def rare_identifiers(query: Query, candidates: Candidates) -> list[list[int]]:
    """For each error code, file name or ticket id that few entries hold: its rows of `held`, rarest first."""
    place = {term: at for at, term in enumerate(query.terms)}
    each = ([place[term] for term in identifier if term in place] for identifier in query.identifiers)
    found = (sorted(rows, key=candidates.frequencies.__getitem__) for rows in each if rows)
    return [
        rows
        for rows in found
        if 0 < candidates.frequencies[rows[0]] <= max(_RARE_ENTRIES, _RARE_SHARE * candidates.total)
    ]


def _coverage(query: Query, candidates: Candidates) -> Floats:
    """BM25 as a share of the most that it could be. Another spelling of a word counts only where it is held."""
    weights, core = term_weights(candidates), len(query.words)
    coverage: Floats = candidates.bm25 / (weights[:core].sum() + weights[core:] @ candidates.held[core:])
    return coverage


def _scaled(evidence: Floats, mode: Mode, entries: int) -> Floats:
    related, answers, most = _SCALES[mode]
    related -= _LINE_FOR_A_TENFOLD * math.log10(_LARGE_BRAIN / min(max(entries, _SMALL_BRAIN), _LARGE_BRAIN))
    scaled: Floats = np.interp(evidence, (0, related, answers, most), _SCORES).astype(np.float32)
    return scaled
