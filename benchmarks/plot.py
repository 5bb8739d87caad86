"""The picture in docs/benchmarks.md."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fleetbrain.retrieval.query import DEFAULT_THRESHOLD

_PEERS = ("#cbd2d9", "#9aa5b1", "#616e7c")
_OURS, _FOREIGN = "#1f6feb", "#d97706"


def draw(path: Path, ndcg: Mapping[str, Mapping[str, float]], own: Sequence[float], foreign: Sequence[float]) -> None:
    """`ndcg` is by engine, with fleetbrain last, and then by set. The other two are top scores."""
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(6, 5))
    _ranking(left, ndcg)
    _scores(right, own, foreign)
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


def _ranking(axes: Axes, ndcg: Mapping[str, Mapping[str, float]]) -> None:
    for at, ((engine, figures), colour) in enumerate(zip(ndcg.items(), (*_PEERS, _OURS), strict=True)):
        bars = axes.bar(np.arange(len(figures)) + (at - 1.5) * 0.22, figures.values(), 0.22, label=engine, color=colour)
        axes.bar_label(bars, fmt=lambda value: f"{value:.2f}".lstrip("0"), fontsize=8)
    axes.set_xticks(range(len(figures)), figures)
    axes.set_ylim(0, 0.9)
    axes.set_title("Ranking: nDCG@10", loc="left")
    axes.legend(ncols=4, frameon=False, loc="upper left", columnspacing=1)


def _scores(axes: Axes, own: Sequence[float], foreign: Sequence[float]) -> None:
    for scores, label, colour in ((foreign, "other sets' questions", _FOREIGN), (own, "the set's own", _OURS)):
        axes.hist(scores, np.linspace(0, 1, 51), density=True, label=label, color=colour, alpha=0.75)
    axes.set(xlim=(0, 1), ylim=(0, axes.get_ylim()[1] * 1.25), yticks=[])
    for line, name in ((DEFAULT_THRESHOLD, " threshold"),):
        axes.axvline(line, color="black", linewidth=0.8, linestyle="--")
        axes.text(line, 0.94, name, transform=axes.get_xaxis_transform())
    axes.set_title('Saying "nothing": the top score of each question', loc="left")
    axes.legend(frameon=False, loc="upper left")
