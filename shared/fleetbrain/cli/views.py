"""Results for people. Stored text only ever goes in as `Text`, so none of it is read as markup."""

import re
from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from fleetbrain import results
from fleetbrain.cli.terminal import visible
from fleetbrain.core.entry import CODE
from fleetbrain.retrieval.excerpts import matches
from fleetbrain.retrieval.query import parse_query

_LINE_MARKS = re.compile(r"^\s*(?:(?:```|~~~)[`~]*[\w+-]*\s*$|#{1,6} |\|(?:\s*:?-+:?\s*\|)+\s*$)", re.MULTILINE)


def hits(found: Sequence[results.Hit], query: str | None = None, *, full: bool = False) -> RenderableType:
    if not found:
        return "Nothing relevant." if query else "No entries."
    terms = parse_query(query).terms if query else ()
    blocks: list[RenderableType] = []
    for hit in found:
        lead = (
            (f"{hit.score:>4.0%}  ", "bold green" if hit.score >= 0.75 else "yellow")
            if query
            else (f"{hit.created_at[:10]}  ", "dim")
        )
        section = f" > {hit.heading}" if hit.heading else ""
        place = f"{hit.collection}/{hit.id}  " if hit.id else ""
        passage = _text(hit.content if full else _excerpt(hit))
        for match in matches(passage.plain, terms):
            passage.stylize("bold cyan", match.start, match.end)
        blocks.append(Text.assemble(lead, _text(hit.title, "bold"), _text(section)))
        notes = [_text(f"answers: {hit.question}", "dim")] if hit.question and hit.question != hit.title else []
        notes += [_text(f"differs: {', '.join(hit.differs)}", "yellow")] if hit.differs else []
        blocks += [
            Padding(Group(_text(place + hit.entry_id, "dim"), passage, *notes), (0, 0, 0, 6), expand=False),
            Text(),
        ]
    return Group(*blocks[:-1])


def _excerpt(hit: results.Hit) -> str:
    """On one line, where the marks that Markdown puts on lines of their own would only be noise."""
    text = " ".join((_LINE_MARKS.sub("", hit.content) if hit.category not in CODE else hit.content).split())
    return f"… {text}" if hit.offset else text


def verdict(result: results.Verdict, query: str) -> RenderableType:
    head = Text.assemble((result.verdict, "bold"), "  ", _text(result.next_step))
    return Group(head, Text(), hits(result.results, query)) if result.results else head


def gaps(found: Sequence[results.Gap]) -> RenderableType:
    rows = ({**dict(gap), "query": "\n".join(gap.wordings or [gap.query])} for gap in found)
    return table(
        ({name: value for name, value in row.items() if name != "wordings"} for row in rows), "No open questions."
    )


def entry(result: results.Entry) -> str:
    """Plain text, so that no line of the content is wrapped."""
    repeated = {"title", "content", "ss_agent_id", "warnings"}
    fields = [f"{name}: {value}" for name, value in result.model_dump().items() if value and name not in repeated]
    return "\n".join([result.title, *fields, "", result.content.rstrip("\n")])


def ingested(result: results.Ingested) -> str:
    outcome = "Queued" if result.queued else "Already stored as" if result.duplicate else "Stored"
    if result.active is False:
        outcome = "Not active:"
    lines = [f"{outcome} {result.entry_id}  {result.title}"]
    lines += [f"  conflicts: {each.entry_id}  {each.title}" for each in result.conflicts or ()]
    return "\n".join(lines + [f"  similar: {each.entry_id}  {each.title}" for each in result.similar or ()])


def stats(result: results.Stats) -> RenderableType:
    def counts(values: Mapping[str, object]) -> str:
        return ", ".join(f"{name} ({value})" for name, value in values.items()) or "none"

    synced = {
        name: f"{count}, synced {result.last_synced.get(name, 'never')[:19]}"
        for name, count in result.collections.items()
    }
    rows = {"entries": result.entries, "chunks": result.chunks, "categories": counts(result.categories)}
    return fields({**rows, "collections": counts(synced), "agents": counts(result.agents), "model": result.model})


def connections(result: results.Connections) -> RenderableType:
    lines = [Text.assemble(_text(result.title, "bold"), "  ", _text(result.note_id, "dim"))]
    for name, edges in (("Outgoing", result.outgoing), ("Incoming", result.incoming)):
        lines += [Text(), Text(f"{name} ({len(edges)})", "bold")]
        for edge in edges:
            mark = ("  [L] ", "green") if edge.type == "explicit" else (f"  [S] {edge.weight:.0%} ", "cyan")
            lines.append(Text.assemble(mark, _text(edge.title), "  ", _text(edge.note_id, "dim")))
    if further := [each for each in result.paths.values() if each.length > 1]:
        lines += [Text(), Text(f"Further ({len(further)})", "bold"), *(_text(f"  {route(each)}") for each in further)]
    if result.unresolved:
        lines += [Text(), _text(f"Unresolved: {', '.join(result.unresolved)}", "dim")]
    return Group(*lines)


def report(result: results.GraphStats | Sequence[results.Hub | results.Bridge] | results.Route) -> RenderableType:
    if isinstance(result, results.Route):
        return route(result)
    if isinstance(result, results.GraphStats):
        return fields(dict(result))
    return table((row.model_dump(exclude={"entry_id"}) for row in result), "None: the notes are not connected enough.")


def route(result: results.Route) -> str:
    return " -> ".join(result.path)


def table(rows: Iterable[Mapping[str, object]], if_empty: str) -> RenderableType:
    if not (listed := list(rows)):
        return if_empty
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in listed[0]:
        grid.add_column(name.replace("_", " "), overflow="fold")
    for row in listed:
        grid.add_row(*map(_cell, row.values()))
    return grid


def fields(values: Mapping[str, object]) -> RenderableType:
    grid = Table.grid(padding=(0, 2))
    for name, value in values.items():
        grid.add_row(Text(name.replace("_", " "), "dim"), _cell(value))
    return grid


def _cell(value: object) -> Text:
    if isinstance(value, list | tuple):
        return _text(", ".join(map(str, value)))
    return _text(f"{value:.4g}" if isinstance(value, float) else "" if value is None else str(value))


def _text(value: str, style: str = "") -> Text:
    return Text(visible(value), style)
