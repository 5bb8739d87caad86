"""What agents have said of an entry. Votes are a document of their own, so they make no version and index nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from fleetbrain.core.documents import amend
from fleetbrain.core.entry import Entry
from fleetbrain.core.formats import known_fields
from fleetbrain.core.identity import canonical, digest
from fleetbrain.core.ports import Body, Store
from fleetbrain.core.times import to_epoch

PREFIX = "feedback/"
FOR_REVIEW = "review/"
"""Marks that name a disputed entry, or two in conflict, so that listing those reads no others."""

_WORDINGS = "wordings/"
_MOST_VOTES = 500

Outcome = Literal["helped", "not_an_answer", "wrong", "outdated"]
REPORTS = ("wrong", "outdated")


@dataclass(frozen=True)
class Vote:
    agent_id: str
    outcome: Outcome | Literal["answers", "both_true"]
    """`helped` with a question also leaves an `answers`, which is the agent's vote for that question."""
    at: float
    version: int
    text: str
    """The `text_digest` of what was judged."""
    query: str | None = None
    question: str | None = None
    """The key of `query`."""
    note: str | None = None
    renews: Sequence[str] | None = None
    """The entry's `review_after`, and what this vote makes of it."""
    other: Sequence[str] | None = None
    """For `both_true`: the other entry's id and `text_digest`."""
    libraries: Sequence[str] | None = None
    """Where a limited key has voted on a shared entry. Other teams do not see that vote."""

    @property
    def name(self) -> str:
        """A later vote of the same name replaces it."""
        other = self.other[0] if self.other else None
        subject = self.question if self.outcome in ("answers", "not_an_answer") else other
        return digest(self.agent_id, subject, *self.libraries or ())[:16]

    def to_json(self) -> Body:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class Standing:
    """What the votes say of an entry as it is now."""

    entry: Entry
    votes: Sequence[Vote] = ()

    @property
    def confirmations(self) -> list[Vote]:
        return [vote for vote in self._on_this_text("helped") if vote.agent_id != self.entry.agent_id]

    @property
    def reports(self) -> list[Vote]:
        """Those that no confirmation has answered since, the latest first."""
        confirmed = max((vote.at for vote in self.confirmations), default=0)
        return sorted((it for it in self._on_this_text(*REPORTS) if it.at >= confirmed), key=lambda it: -it.at)

    @property
    def renewed(self) -> Entry:
        """With `review_after` as far ahead as those whom it has helped have moved it."""
        dates = [vote.renews[1] for vote in self.votes if vote.renews and vote.renews[0] == self.entry.review_after]
        return replace(self.entry, review_after=max(dates, key=to_epoch)) if dates else self.entry

    def questions(self, outcome: Literal["answers", "not_an_answer"]) -> dict[str, str]:
        """By their keys."""
        return {it.question: it.query for it in self.votes if it.outcome == outcome and it.question and it.query}

    def is_true_beside(self, other: Entry) -> bool:
        wanted = [other.entry_id, text_digest(other)]
        return any(list(vote.other or ()) == wanted for vote in self._on_this_text("both_true"))

    def _on_this_text(self, *outcomes: str) -> list[Vote]:
        text = text_digest(self.entry) if self.votes else ""
        return [vote for vote in self.votes if vote.outcome in outcomes and vote.text == text]


def text_digest(entry: Entry) -> str:
    return digest(canonical(entry.content))[:16]


def votes_in(body: Body) -> list[Vote]:
    return [Vote(**known_fields(Vote, row)) for row in body.values()]


def stored_votes(store: Store, entry_ids: Sequence[str]) -> list[Body]:
    return [document.body if document else {} for document in store.get_many([PREFIX + it for it in entry_ids])]


def standings(store: Store, entries: Sequence[Entry]) -> list[Standing]:
    bodies = stored_votes(store, [entry.entry_id for entry in entries])
    return [Standing(entry, votes_in(body)) for entry, body in zip(entries, bodies, strict=True)]


def with_renewals(store: Store, entries: Sequence[Entry]) -> list[Entry]:
    """It reads nothing for entries without a `review_after`."""
    dated = [entry for entry in entries if entry.review_after]
    renewed = {each.entry.entry_id: each.renewed for each in standings(store, dated)} if dated else {}
    return [renewed.get(entry.entry_id, entry) for entry in entries]


def change(store: Store, entry_id: str, edit: Callable[[Body], Body]) -> list[Vote]:
    """Every change of an entry's votes goes through here, which keeps the pointers to them."""

    def bounded(body: Body) -> Body:
        rows = sorted(edit(body).items(), key=lambda item: (item[1]["outcome"] != "helped", item[1]["at"]))
        return dict(rows[-_MOST_VOTES:])

    before = (store.get(PREFIX + entry_id) or ({},))[0]
    # Pointers first: one without its vote is harmless.
    for vote in votes_in({name: row for name, row in bounded(before).items() if before.get(name) != row}):
        if vote.outcome == "answers":
            amend(store, f"{_WORDINGS}{vote.question}", lambda body: body | {entry_id: True})
    votes = votes_in(amend(store, PREFIX + entry_id, bounded))
    if any(vote.outcome in REPORTS for vote in votes):
        store.put(FOR_REVIEW + entry_id, {}, None)
    return votes


def said_to_answer(store: Store, question: str) -> list[str]:
    """The entries that may have an `answers` vote for the question with this key, the latest last."""
    return list((store.get(_WORDINGS + question) or ({},))[0])


def forget(store: Store, entry_id: str) -> list[str]:
    """For a purge. Returns the keys whose leftovers must be destroyed."""
    votes = votes_in(stored_votes(store, [entry_id])[0])
    for question in {vote.question for vote in votes if vote.outcome == "answers"}:
        amend(store, f"{_WORDINGS}{question}", lambda body: {name: body[name] for name in body if name != entry_id})
    store.delete(PREFIX + entry_id)
    return [PREFIX + entry_id]
