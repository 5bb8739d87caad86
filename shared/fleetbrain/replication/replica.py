"""Where each call goes when there is a replica: reads to the copy, and all else to the target."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from fleetbrain import results
from fleetbrain.backends.remote import Remote
from fleetbrain.backends.sqlite.copy import Copy
from fleetbrain.core.access import Access
from fleetbrain.core.errors import BrainError, Invalid, NoBrain, NotFound, Unavailable, Unreachable
from fleetbrain.core.notices import notice
from fleetbrain.core.ports import Body, Embedder, Progress
from fleetbrain.core.secrets import mask_secrets
from fleetbrain.core.times import parse_deadline
from fleetbrain.replication.follower import Follower, PullReport
from fleetbrain.services import Services

Run = Callable[[Services | Remote, str, Body], Any]
"""Calls a tool at one place."""

_FROM_THE_COPY = (
    "search_first",
    "search_brain",
    "search_by_category",
    "get_recent",
    "get_entry",
    "get_connections",
    "analyze_graph",
    "get_stats",
)

_CHANGING = ("ingest_fragment", "update_entry", "delete_entry", "restore_entry", "give_feedback", "accept_both")


class Replica:
    def __init__(self, target: Services | Remote, address: str, path: str, models: Callable[[str], Embedder]) -> None:
        self._target = target
        self._copy = Copy(path, scrubs=lambda _: True)
        with suppress(NoBrain):
            if not self._copy.state and next(self._copy.store.keys(""), None):
                self._copy.close()
                raise Invalid(f"{path} is a brain of its own, and was left as it is; name a new file as the replica")
        self._local = Services(self._copy, models)
        self._local.meter.enabled = False
        self.follower = Follower(target, address, self._copy)

    def pull(self, run: Run, progress: Progress, *, discard_refused: bool) -> PullReport:
        self.follower.progress = progress
        report = self.follower.pull(partial(run, self._target, "ingest_fragment"))
        for queued in self.follower.outbox.all() if discard_refused else ():
            if queued.refused:
                self.follower.outbox.settle(queued)
                report.warnings = ["the refused writes have been discarded"]
        return report

    def call(self, run: Run, tool: str, arguments: Body) -> object:
        send = partial(run, self._target, "ingest_fragment")
        report = self.follower.reaches_target(send)
        self._local.indexer.required_model = self._copy.state.get("model")
        libraries = self._copy.state.get("libraries")
        if libraries and arguments.get("library"):  # The copy would only say that nothing is there.
            Access(tuple(libraries)).require(arguments["library"])
        if not report:
            return self._offline(run, tool, arguments)
        for warning in report.warnings:
            notice(warning)
        if _is_for_the_copy(tool, arguments):
            with suppress(NotFound, Invalid):  # The target knows best what is wrong.
                result = run(self._local, tool, _without_claim(tool, arguments))
                if not _is_a_miss(tool, result):
                    if isinstance(result, results.Verdict):
                        self.follower.unreported.count(result.verdict)
                    return result
        try:
            result = run(self._target, tool, arguments)
        except Unreachable:
            return self._offline(run, tool, arguments)
        if tool in _CHANGING:  # Or the copy would lack it, or keep what was deleted, if the network went now.
            with suppress(BrainError):
                self.follower.reaches_target(send)
        return result

    def close(self) -> None:
        self.follower.unreported.close()
        self._local.close()
        self._target.close()

    def _offline(self, run: Run, tool: str, arguments: Body) -> object:
        if not (as_of := self.follower.as_of):
            raise Unavailable(
                "the brain is out of reach, and the replica is not whole yet; run `fleetbrain pull` later"
            )
        if tool == "ingest_fragment":
            return self._queue(run, arguments)
        if not _is_for_the_copy(tool, arguments):
            raise Unavailable(f"the brain is out of reach, and a replica cannot do this {tool} alone; try again later")
        result = run(self._local, tool, _without_claim(tool, arguments))
        warning = f"The brain is out of reach; this is from its replica, as of {as_of}."
        if isinstance(result, results.Verdict):
            self.follower.unreported.count(result.verdict)
            return result.model_copy(update={"as_of": as_of, "next_step": f"{result.next_step} {warning}"})
        if isinstance(result, results.Entry):
            return result.model_copy(update={"warnings": [warning]})
        notice(warning)
        return result

    def _queue(self, run: Run, arguments: Body) -> results.Ingested:
        """Stored in the copy too, which checks it and makes it searchable."""
        spans = {
            name: parse_deadline(text, name) for name in ("expires_at", "review_after") if (text := arguments.get(name))
        }
        libraries = self._copy.state.get("libraries")
        if libraries and not (arguments.get("library") or arguments.get("supersedes")):
            arguments = arguments | {"library": libraries[0]}
        with self._copy.store.batch():
            stored: results.Ingested = run(self._local, "ingest_fragment", arguments | spans)
            if self._local.settings.mask_secrets:
                arguments = {name: mask_secrets(it)[0] if isinstance(it, str) else it for name, it in arguments.items()}
            self.follower.outbox.add(arguments | spans, [stored.entry_id, *filter(None, [arguments.get("supersedes")])])
        return stored.model_copy(update={"queued": True})


def _is_for_the_copy(tool: str, arguments: Body) -> bool:
    """The copy has no history."""
    return tool in _FROM_THE_COPY and arguments.get("version") is None and not arguments.get("touched_by")


def _without_claim(tool: str, arguments: Body) -> Body:
    return arguments | {"claim": False} if tool == "search_first" else arguments


def _is_a_miss(tool: str, result: object) -> bool:
    """The target is asked too then, since it keeps the claims and the gaps."""
    return result.verdict != "found" if isinstance(result, results.Verdict) else tool == "search_brain" and not result
