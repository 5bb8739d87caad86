"""A document's table as a Markdown table, with every value under its own column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from fleetbrain.core import limits
from fleetbrain.readers.sections import Block

_WIDEST_SPAN = 1_000  # as in browsers
_LONGEST_VALUE = 500
_BAR = re.compile(r"(?<!\\)\|")
_NEXT_ITEM = re.compile(r"(?<![.,:;!?])\n(?![a-z(])")


@dataclass
class Cell:
    blocks: list[Block] = field(default_factory=list)
    columns: int = 1
    rows: int = 1
    is_header: bool = False


def table_blocks(rows: Sequence[Sequence[Cell]]) -> list[Block]:
    """The table; or the blocks of its cells, if it only lays out a page."""
    if _is_layout(rows):
        return [block for row in rows for cell in row for block in cell.blocks]
    if not (grid := [row for row in _grid(rows) if any(row)]):
        return []
    width = max(map(len, grid))
    limits.check_size("the document's text", 3 * width * len(grid), limits.TEXT_BYTES)
    grid.insert(1, ["---"] * width)
    return [Block("\n".join(f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in grid), is_table=True)]


def _is_layout(rows: Sequence[Sequence[Cell]]) -> bool:
    """It has one column; or it has no header, and a cell holds a part of a document rather than a value."""
    cells = [cell for row in rows for cell in row]
    if len(cells) == 1 or (all(len(row) <= 1 for row in rows) and all(cell.rows == 1 for cell in cells)):
        return True
    structured = (cell.blocks for cell in cells if any(block.level or block.is_table for block in cell.blocks))
    return not any(cell.is_header for cell in cells) and any(
        len(rows) == 1 or sum(len(block.text) for block in blocks) > _LONGEST_VALUE for blocks in structured
    )


def _grid(rows: Sequence[Sequence[Cell]]) -> list[list[str]]:
    """A merged cell's text stands in every place that it covers, so that each row can be read alone."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    size = 0
    for at, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in grid[at]:
                column += 1
            text, is_banner = _one_line(cell.blocks), len(row) == 1 and not grid[at]
            covered = range(column, column + (1 if is_banner else min(max(cell.columns, 1), _WIDEST_SPAN)))
            for places in grid[at : at + max(cell.rows, 1)]:
                size += (len(text) + 3) * len(covered)
                limits.check_size("the document's text", size, limits.TEXT_BYTES)
                places.update(dict.fromkeys(covered, text))
    limits.check_size("the document's text", sum(3 * max(places, default=0) for places in grid), limits.TEXT_BYTES)
    return [[places.get(column, "") for column in range(max(places, default=-1) + 1)] for places in grid]


def _one_line(blocks: Sequence[Block]) -> str:
    lines = (" ".join(line.split()) for block in blocks for line in block.text.split("\n"))
    text = "\n".join(line for line in lines if line and not line.startswith("| --- |"))
    return _BAR.sub(r"\\|", _NEXT_ITEM.sub("; ", text).replace("\n", " "))
