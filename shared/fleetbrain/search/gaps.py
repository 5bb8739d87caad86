"""Gaps: questions that the brain could not answer, counted across agents.

A question's hash picks one of a fixed number of small documents. So recording is one read and one write, agents seldom
collide, and they cannot outgrow its bounds. Rewordings are put together when it is read.
"""

import base64
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from fleetbrain.core.access import Access, asked_of
from fleetbrain.core.documents import amend, scan
from fleetbrain.core.formats import known_fields
from fleetbrain.core.identity import digest
from fleetbrain.core.ports import Body, Floats, Store
from fleetbrain.retrieval.calibration import Calibration
from fleetbrain.retrieval.vectors import pack, unpack
from fleetbrain.search.questions import question_key

DOCUMENTS = 64
QUESTIONS_IN_A_DOCUMENT = 16
KEPT_SECONDS = 30 * 86_400

_PREFIX = "gaps/"
_KEPT_AGENTS = 20
_ALIKE_COSINE = 0.6
"""Only questions that are this close are compared word by word."""

FirstWording = Callable[[str, Sequence[str]], str | None]
"""Picks, among other questions, one that asks the same."""


@dataclass
class Question:
    query: str
    filters: Body
    count: int
    agents: list[str]
    last_asked: float
    model: str | None = None
    vector: str | None = None
    verdict: Literal["weak", "missing"] = "missing"
    libraries: list[str] | None = None
    """Those that a limited key has put the question to. Only keys that have them all see the gap."""
    read_shared: bool = False

    @property
    def access(self) -> Access | None:
        """What an answer must be in, to reach whoever asked."""
        return Access(tuple(self.libraries), self.read_shared) if self.libraries else None


@dataclass
class Gap:
    """One question in all its wordings, the most asked first."""

    wordings: list[Question] = field(default_factory=list)

    @property
    def count(self) -> int:
        return sum(question.count for question in self.wordings)

    @property
    def latest(self) -> Question:
        return max(self.wordings, key=lambda question: question.last_asked)

    @property
    def agents(self) -> list[str]:
        return sorted({agent for question in self.wordings for agent in question.agents})


def record(
    store: Store,
    query: str,
    filters: Body,
    agent_id: str,
    model: str | None,
    vector: Floats | None,
    *,
    weak: bool = False,
    access: Access | None = None,
    library: str | None = None,
) -> None:
    libraries = asked_of(access, library)
    name = _name(query, libraries)

    def edit(body: Body) -> Body:
        others = _recent(body)
        known = others.pop(name, None) or {"query": query, "count": 0, "agents": []}
        asked = {**known, "filters": filters, "count": known["count"] + 1, "last_asked": time.time()}
        asked["agents"] = list(dict.fromkeys([*known["agents"], agent_id]))[:_KEPT_AGENTS]
        asked.pop("verdict", None)
        if weak:  # Left out otherwise, so that release 1.0.0 can read the document.
            asked["verdict"] = "weak"
        if access:
            asked |= {"libraries": libraries, "read_shared": access.read_shared}
        if vector is not None:
            asked |= {"model": model, "vector": base64.b64encode(pack(vector)).decode()}
        # The newcomer always gets a place, or nothing could ever become frequent. The least asked makes room.
        rivals = [key for key, row in others.items() if row.get("libraries") == libraries]
        rivals.sort(key=lambda key: (-others[key]["count"], -others[key]["last_asked"]))
        kept = {key: row for key, row in others.items() if key not in rivals[QUESTIONS_IN_A_DOCUMENT - 1 :]}
        unknown = {key: value for key, value in body.items() if not _is_question(key)}
        return {**unknown, **kept, name: asked}

    amend(store, _key(query), edit)


def asked_in(store: Store, query: str) -> list[list[str] | None]:
    """The libraries of each gap on this question."""
    rows = _recent((store.get(_key(query)) or ({},))[0])
    return [row.get("libraries") for name, row in rows.items() if name == _name(query, row.get("libraries"))]


def close(store: Store, question: Question) -> None:
    name = _name(question.query, question.libraries)
    amend(store, _key(question.query), lambda body: {key: row for key, row in body.items() if key != name})


def forget(store: Store, query: str) -> str:
    """Whichever libraries it was put to. Returns the key of the document that held the question."""

    def is_it(name: str, row: Body) -> bool:
        return _is_question(name) and name == _name(query, row.get("libraries"))

    amend(store, _key(query), lambda body: {name: row for name, row in body.items() if not is_it(name, row)})
    return _key(query)


def gaps(store: Store, model: str, calibration: Calibration, first_wording: FirstWording) -> Iterator[Gap]:
    """The most asked first."""
    questions = [
        Question(**known_fields(Question, row)) for body in scan(store, _PREFIX) for row in _recent(body).values()
    ]
    found: list[Gap] = []
    comparable: list[Gap] = []
    leads: list[Floats] = []
    for question in sorted(questions, key=lambda question: (-question.count, question.last_asked)):
        vector = unpack(base64.b64decode(question.vector))[0] if question.vector and question.model == model else None
        cosines = calibration(np.array(leads) @ vector) if leads and vector is not None else np.zeros(1)
        near = (comparable[at] for at in np.flatnonzero(cosines >= _ALIKE_COSINE))
        alike = {gap.wordings[0].query: gap for gap in near if gap.wordings[0].libraries == question.libraries}
        if alike and (first := first_wording(question.query, list(alike))):
            alike[first].wordings.append(question)
            continue
        found.append(Gap([question]))
        if vector is not None:
            comparable.append(found[-1])
            leads.append(vector)
    return iter(sorted(found, key=lambda gap: (-gap.count, -gap.latest.last_asked)))


def _recent(body: Body) -> Body:
    oldest = time.time() - KEPT_SECONDS
    return {name: row for name, row in body.items() if _is_question(name) and row["last_asked"] > oldest}


def _is_question(name: str) -> bool:
    return re.fullmatch("[0-9a-f]{16}", name) is not None


def _name(query: str, libraries: list[str] | None) -> str:
    return digest(question_key(query), *libraries)[:16] if libraries else question_key(query)


def _key(query: str) -> str:
    return f"{_PREFIX}{int(question_key(query), 16) % DOCUMENTS:02d}"
