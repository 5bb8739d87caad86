"""Puts any model's cosines on the default model's scale, so that thresholds mean the same.

Models disagree widely: unrelated texts are at about 0.05 for the default model, and above 0.7 for some others.
A few fixed questions and answers show where a model puts "unrelated" and "answers it"; a line joins the two.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fleetbrain.core.ports import Embedder, Floats
from fleetbrain.retrieval.embedding import DEFAULT_MODEL

_PAIRS = (
    ("how do I undo my last commit", "Run git reset with the soft option to take back a commit and keep its changes."),
    ("why is the sky blue", "Air scatters short wavelengths of sunlight more than long ones, which colours the sky."),
    ("when should tomatoes be planted", "Set tomato seedlings outdoors two weeks after the last spring frost."),
    ("what lowers blood pressure", "Less salt, regular exercise and weight loss all reduce hypertension."),
    ("who pays for a returned parcel", "Customers get a prepaid label, so sending an order back costs them nothing."),
    ("how are bond prices and rates related", "When interest rates rise, existing bonds lose market value."),
    ("what ended the western Roman empire", "Odoacer deposed the last emperor in Italy in the year 476."),
    ("how to tune a guitar", "From the lowest string up, standard tuning is E, A, D, G, B and E."),
    ("database connections keep timing out", "Raise the pool size: requests wait for a free Postgres connection."),
    ("how much leave do new parents get", "Employees may take sixteen paid weeks off after a birth or an adoption."),
    ("what is offside in football", "An attacker may not be behind the last defender when the ball is passed forward."),
    ("do I need a visa for Japan", "Tourists from most European countries can enter Japan for 90 days without one."),
)


class Anchors(NamedTuple):
    unrelated: float
    related: float


REFERENCE = Anchors(0.017, 0.532)
"""What `measure` gives for the default model."""


def measure(embedder: Embedder) -> Anchors:
    questions = np.array([embedder.embed_query(question) for question, _ in _PAIRS])
    cosines = questions @ embedder.embed([answer for _, answer in _PAIRS]).T
    matched = np.eye(len(_PAIRS), dtype=bool)
    return Anchors(float(cosines[~matched].mean()), float(cosines[matched].mean()))


class Calibration(NamedTuple):
    slope: float = 1.0
    offset: float = 0.0

    def __call__(self, cosines: Floats) -> Floats:
        return np.clip(cosines * self.slope + self.offset, 0, 1)


@lru_cache(maxsize=8)
def calibrate(embedder: Embedder) -> Calibration:
    if embedder.name == DEFAULT_MODEL:
        return Calibration()
    unrelated, related = measure(embedder)
    if related - unrelated < 0.02 or related < 0.25:  # The model cannot read these pairs, so they tell nothing.
        return Calibration()
    slope = (REFERENCE.related - REFERENCE.unrelated) / (related - unrelated)
    return Calibration(slope, REFERENCE.unrelated - unrelated * slope)
