"""`Brain`: every tool, declared once. A method's signature is the tool's schema; its docstring is for agents."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, Unpack, cast

from fleetbrain import environment, results
from fleetbrain.admin.stats import stats
from fleetbrain.admin.usage import usage
from fleetbrain.arguments import (
    Address,
    Changes,
    Count,
    Depth,
    FilterArguments,
    Label,
    Limit,
    Offset,
    Query,
    Question,
    Scoping,
    Tags,
    Threshold,
)
from fleetbrain.auth.view import seen_by
from fleetbrain.core.entry import Caller, Scope
from fleetbrain.core.errors import Invalid
from fleetbrain.core.votes import Outcome, with_renewals
from fleetbrain.entries import read
from fleetbrain.entries.retries import with_key
from fleetbrain.retrieval.query import DEFAULT_THRESHOLD, Mode
from fleetbrain.search import claims
from fleetbrain.search.browse import browse
from fleetbrain.services import Services
from fleetbrain.tools import TOOLS, Arguments, Tool
from fleetbrain.wiring import open_target

if TYPE_CHECKING:
    from fleetbrain.backends.remote import Remote
    from fleetbrain.core.ports import Progress
    from fleetbrain.replication.follower import PullReport
    from fleetbrain.replication.replica import Replica

Method = TypeVar("Method", bound=Callable[..., Any])


def tool(scope: Scope, *, destructive: bool = False, operator: bool = False) -> Callable[[Method], Method]:
    """Enter a method in the table of tools, and send its calls through `Brain._call`."""

    def declare(method: Method) -> Method:
        declared = TOOLS[method.__name__] = Tool(method, scope, destructive, operator)
        parameters = list(inspect.signature(method).parameters.values())[1:]
        positional = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]

        @functools.wraps(method)
        def call(brain: Brain, /, *args: object, **named: object) -> object:
            if len(args) > len(positional) or named.keys() & positional[: len(args)]:
                raise Invalid(f"{declared.name} takes ({', '.join(positional)}) by position, once; name the others")
            given = dict(zip(positional, args, strict=False)) | named
            return brain._call(declared, {name: _as_json(value) for name, value in given.items()})

        return cast(Method, call)

    return declare


def _as_json(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return list(value) if isinstance(value, tuple | set | frozenset) else value


class Brain:
    """A brain, wherever it lives. Get one from `Brain.open`. It may be shared between threads.

    A use case that needs numpy is imported when it is first called, which saves `get_entry` a tenth of a second.
    """

    def __init__(self, place: Services | Remote | Replica, caller: Caller, *, on_callers_side: bool = True) -> None:
        self._place = place
        self._caller = caller
        self._on_callers_side = on_callers_side

    @classmethod
    def open(
        cls,
        target: str | os.PathLike[str] | None = None,
        *,
        key: str | None = None,
        replica: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Open a file, an `http(s)://` address or `s3://BUCKET`; by default, what the environment names.

        With `replica`, reads are answered from a copy in that file, which also works offline.
        """
        place = open_target(
            environment.target() if target is None else os.fspath(target), key, os.fspath(replica) if replica else None
        )
        return cls(place, replace(environment.caller(), client=environment.this_process()))

    def close(self) -> None:
        self._place.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @tool("read")
    def search_first(
        self,
        query: Question,
        *,
        limit: Limit = 5,
        claim: bool = True,
        literal: bool = False,
        **filters: Unpack[FilterArguments],
    ) -> results.Verdict:
        """Ask this before any web search: a question, or a pasted error. Returns a verdict (found, weak, missing,
        claimed), hits and the next step. On weak or missing you hold a 10-minute claim, so that other agents wait."""
        from fleetbrain.search.search_first import search_first

        verdict = search_first(self._services, self._caller, query, filters, limit=limit, claim=claim, literal=literal)
        if claim or verdict.verdict != "claimed":  # Looking in on someone's claim is not asking again.
            self._services.meter.count(self._caller, verdict.verdict, filters.get("library"))
        return verdict

    @tool("read")
    def search_brain(
        self,
        query: Query,
        *,
        limit: Limit = 10,
        threshold: Threshold = DEFAULT_THRESHOLD,
        mode: Mode = "hybrid",
        full: bool = False,
        max_tokens: Count | None = None,
        literal: bool = False,
        **filters: Unpack[FilterArguments],
    ) -> list[results.Hit]:
        """Search by meaning and keywords; best first, scored 0 to 1. An empty list means nothing relevant is stored.
        A "quoted phrase" must occur and -word must not, unless literal. since and until take dates or ages (7d)."""
        from fleetbrain.search.search_brain import search_brain

        return search_brain(
            self._services,
            self._caller,
            query,
            filters,
            limit=limit,
            threshold=threshold,
            mode=mode,
            full=full,
            max_tokens=max_tokens,
            literal=literal,
        )

    @tool("read")
    def search_by_category(
        self,
        category: Label,
        subcategory: Label | None = None,
        query: Query | None = None,
        *,
        limit: Limit = 20,
        offset: Offset = 0,
        literal: bool = False,
        **filters: Unpack[Scoping],
    ) -> list[results.Hit]:
        """List a category, newest first, or search within it. Categories: knowledge, project_doc, session_record,
        source_code, config_script, trading, media."""
        if not category:
            raise Invalid("category is empty; name one, such as knowledge, or use get_recent")
        scoped = {**filters, "category": category, "subcategory": subcategory}
        if not (query and query.strip()):
            return browse(self._services, scoped, limit, offset)
        from fleetbrain.search.search_brain import search_page

        return search_page(self._services, query, scoped, limit, offset, literal=literal)

    @tool("read")
    def get_recent(
        self, limit: Limit = 10, *, offset: Offset = 0, **filters: Unpack[FilterArguments]
    ) -> list[results.Hit]:
        """List entries, newest first."""
        return browse(self._services, filters, limit, offset)

    @tool("read")
    def get_entry(
        self,
        entry_id: Label | None = None,
        *,
        collection: Label | None = None,
        id: Address | int | None = None,
        version: Count | None = None,
        offset: Offset = 0,
        max_chars: Count | None = None,
    ) -> results.Entry:
        """Read a whole entry, by entry_id or by collection and id. For long text, pass a hit's offset and max_chars,
        then follow next_offset."""
        entry = read.find_entry(self._services, entry_id, collection, id, version)
        if version is None:
            [entry] = with_renewals(self._services.store, [entry])
        return read.whole(entry, offset, max_chars)

    @tool("read")
    def get_history(self, entry_id: Label) -> list[results.Version]:
        """List an entry's versions and who wrote each, newest first."""
        return read.history(self._services, entry_id)

    @tool("write")
    def ingest_fragment(
        self,
        content: str | None = None,
        *,
        path: str | None = None,
        input_type: Literal["file", "text", "url", "screenshot"] = "file",
        source: Label = "manual",
        title: Label | None = None,
        category: Label | None = None,
        subcategory: Label | None = None,
        tags: Tags | None = None,
        library: Label | None = None,
        lifecycle: Label | None = None,
        expires_at: Label | None = None,
        review_after: Label | None = None,
        source_url: Address | None = None,
        supersedes: Label | None = None,
        answers: Question | None = None,
    ) -> results.Ingested:
        """Store what you learned, for every agent. Send content: self-contained Markdown on one topic. answers takes
        your claim_id or the question. supersedes takes the id of an entry that this corrects. Safe to repeat."""
        from fleetbrain.entries.ingest import Fragment, ingest, text_of

        fragment = Fragment(
            content=text_of(content, path, input_type),
            source=source,
            title=title,
            category=category,
            subcategory=subcategory,
            tags=tags,
            library=library,
            lifecycle=lifecycle,
            expires_at=expires_at,
            review_after=review_after,
            source_url=source_url,
            supersedes=supersedes,
            answers=answers,
        )
        return ingest(self._services, self._caller, fragment)

    @tool("write", destructive=True)
    def update_entry(
        self,
        entry_id: Label,
        *,
        if_version: Count | None = None,
        idempotency_key: Label | None = None,
        **changes: Unpack[Changes],
    ) -> results.Entry:
        """Edit an entry; history is kept. An omitted field stays; null, "" or [] clears it. For small edits use append,
        or find (must match once) and replace. if_version refuses to overwrite someone else's edit. A retry with the
        same idempotency_key is applied once."""
        from fleetbrain.entries.edit import update

        return update(self._services, with_key(self._caller, idempotency_key), entry_id, if_version, changes)

    @tool("write", destructive=True)
    def delete_entry(
        self, entry_id: Label, *, purge: bool = False, idempotency_key: Label | None = None
    ) -> results.Deleted:
        """Delete an entry. Its history stays, unless purge (admin only) destroys every version."""
        from fleetbrain.entries.edit import delete

        return delete(self._services, with_key(self._caller, idempotency_key), entry_id, purge=purge)

    @tool("write", operator=True)
    def restore_entry(self, entry_id: Label, *, version: Count | None = None) -> results.Entry:
        """Write an earlier version again, as a new one. By default it is the last that was not deleted."""
        from fleetbrain.entries.edit import restore

        return restore(self._services, self._caller, entry_id, version)

    @tool("write")
    def give_feedback(
        self, entry_id: Label, outcome: Outcome, *, query: Question | None = None, note: Query | None = None
    ) -> results.Feedback:
        """Say what became of an entry that you used. wrong and outdated warn everyone; not_an_answer means that it is
        no answer to query. Pass your question as query: you then get the claim on it."""
        from fleetbrain.feedback.give import give_feedback

        return give_feedback(self._services, self._caller, entry_id, outcome, query, note)

    @tool("write", operator=True)
    def accept_both(self, entry_id: Label, other_id: Label) -> results.Accepted:
        """Say that two entries which seem to conflict are both true. It holds until either's text changes."""
        from fleetbrain.feedback.give import accept_both

        return accept_both(self._services, self._caller, entry_id, other_id)

    @tool("read", operator=True)
    def get_review(self, limit: Limit = 20) -> list[results.Review]:
        """List the entries that need a person: disputed ones, then conflicts, then stale ones."""
        from fleetbrain.feedback.review import review

        return review(self._services, limit)

    @tool("read", operator=True)
    def get_usage(self, since: Label = "30d") -> results.Usage:
        """Count verdicts and feedback, in all, by agent and by day."""
        return usage(self._services, since)

    @tool("write", operator=True)
    def release_claim(self, claim_id: Label) -> results.Released:
        """Give up a claim, so that the next agent to ask takes it."""
        return results.Released(released=claims.release(self._services.store, claim_id, self._caller))

    @tool("read")
    def get_gaps(self, limit: Limit = 20) -> list[results.Gap]:
        """List the questions that agents asked and the brain still cannot answer, most asked first."""
        from fleetbrain.search.gap_tools import open_gaps

        return open_gaps(self._services, limit)

    @tool("read")
    def get_connections(
        self,
        note: Address,
        *,
        depth: Depth = 1,
        kind: Literal["all", "explicit", "semantic"] = "all",
        collection: Label | None = None,
    ) -> results.Connections:
        """Show a note's links, backlinks and neighbours in meaning. note is an id, path, alias or (part of a) title."""
        from fleetbrain.graph.connections import connections

        return connections(self._services, note, depth, kind, collection)

    @tool("read")
    def analyze_graph(
        self,
        report: Literal["stats", "hubs", "bridges", "path"] = "stats",
        *,
        limit: Limit = 20,
        start: Address | None = None,
        end: Address | None = None,
        kind: Literal["all", "explicit", "semantic"] = "all",
        collection: Label | None = None,
    ) -> results.GraphStats | list[results.Hub] | list[results.Bridge] | results.Route:
        """Report on the graph of notes: stats, hubs (most connected), bridges (between topics), or the shortest path
        from start to end."""
        from fleetbrain.graph.connections import analyze

        return analyze(self._services, report, limit, start, end, kind, collection)

    @tool("read")
    def get_stats(self) -> results.Stats:
        """Count entries by category, collection, agent and day."""
        return stats(self._services)

    @tool("read", operator=True)
    def whoami(self) -> results.Identity:
        """Say who the brain takes you for, and which libraries you see."""
        caller, access = self._caller, self._caller.access
        return results.Identity(
            agent_id=caller.agent_id,
            source_ship=caller.ship,
            scope=caller.scope,
            libraries=list(access.libraries) if access else None,
            read_shared=access.read_shared if access else None,
        )

    @property
    def _services(self) -> Services:
        return cast(Services, self._place)  # `_call` runs a method's body only for a brain in this process.

    def _call(self, tool: Tool, given: Arguments) -> object:
        tool.authorize(self._caller)
        arguments, warnings = tool.check(given), list[str]()
        if self._on_callers_side and arguments.get("path") is not None:
            from fleetbrain.entries.local_input import read_on_callers_side

            arguments, warnings = read_on_callers_side(arguments)
        result = self._run(self._place, tool.name, arguments)
        if warnings and isinstance(result, results.Ingested):
            return result.model_copy(update={"warnings": warnings + result.warnings})
        return result

    def _run(self, place: Services | Remote | Replica, name: str, arguments: Arguments) -> object:
        tool = TOOLS[name]
        if isinstance(place, Services):
            with place.index.steady() if tool.scope == "read" else nullcontext():
                view = seen_by(place, self._caller, arguments.get("library"))
                return tool.method(Brain(view, self._caller), **arguments)
        from fleetbrain.backends.remote import Remote  # A local brain needs no HTTP client.

        if isinstance(place, Remote):
            return tool.from_json(place.call(name, arguments, self._caller.client))
        return place.call(self._run, name, arguments)

    def _pull(self, progress: Progress, *, discard_refused: bool) -> PullReport:
        from fleetbrain.replication.replica import Replica

        if not isinstance(self._place, Replica):
            raise Invalid("a replica is for an http(s):// or s3:// target; name one with --brain")
        return self._place.pull(self._run, progress, discard_refused=discard_refused)
