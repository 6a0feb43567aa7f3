"""Draw the aggregates of `details` as matplotlib Figures, without pyplot."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from r4tings_recommender.core.errors import InputError
from r4tings_recommender.evaluation.details import Curve, Point, TasteMap

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Curves = Mapping[str, Curve]
WIDTH = 9.0
PANELS_PER_ROW = 3
LONGEST_LABEL = 40


class MissingExtra(InputError, ImportError):
    """An optional dependency is not installed."""


def require_matplotlib() -> None:
    """Fail, with the mend, unless matplotlib can be imported."""
    try:
        import matplotlib  # noqa: F401
    except ImportError as error:
        raise MissingExtra(
            "Plots need matplotlib, which comes with the extra 'plot': "
            "pip install 'r4tings-recommender[plot]'"
        ) from error


def learning_curves(objectives: Curves, validations: Curves) -> Figure:
    """A panel for each model, because their objectives are on different scales."""
    figure, panels = _panels(objectives)
    for name, (axes, colour) in panels.items():
        _line(axes, objectives[name], colour)
        axes.set(xlabel="Iteration", ylabel="Training objective")
        if validations.get(name):
            right = axes.twinx()
            _line(right, validations[name], "0.35", linestyle="--")
            right.set_ylabel("Validation (dashed)")
            right.spines["top"].set_visible(False)
    return figure


def spectrum(spectra: Curves) -> Figure:
    figure, panels = _panels(spectra)
    for name, (axes, colour) in panels.items():
        _line(axes, spectra[name], colour)
        axes.set(xlabel="Factor", ylabel="Singular value", ylim=(0, None))
    return figure


def rank_distribution(curves: Curves) -> Figure:
    steps = next(curve for curve in curves.values() if curve)
    figure, axes = _overlay(curves, chance={x: x for x in steps})
    axes.set(xscale="log", xlim=(min(steps), 1), ylim=(0, 1.02))
    axes.set(xlabel="Top share of the user's list", ylabel="Test items found")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    return figure


def quality_by_popularity(curves: Curves, bins: int) -> Figure:
    figure, axes = _overlay(curves, chance={0.5: 0.5, bins + 0.5: 0.5})
    axes.set(xticks=range(1, bins + 1), xlim=(0.5, bins + 0.5), ylim=(0, None))
    axes.set(xlabel="Items, from least to most popular", ylabel="Expected percentile rank")
    return figure


def quality_by_k(curves: Curves, metric: str) -> Figure:
    figure, axes = _overlay(curves)
    axes.set(xticks=sorted({k for curve in curves.values() for k in curve}))
    axes.set_xlabel("Number of factors, k")
    axes.set_ylabel(metric, parse_math=False)
    return figure


def taste_map(plane: TasteMap) -> Figure:
    figure = _figure(5.0)
    axes = _tidy(figure.add_subplot())
    named = plane.items[: len(plane.labels)]
    _dots(axes, plane.users, s=10, color="0.65", marker="x", lw=0.8)
    _dots(axes, plane.items, s=12, color="C0", alpha=0.55, lw=0)
    _dots(axes, named, s=24, color="C3", zorder=3)
    axes.set(xlabel="First direction", ylabel="Second direction")
    names = ["Users", "Items", "Most popular items"]
    axes.legend(
        axes.collections, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False
    )
    # Popular items lie close together, so their labels stand in a column beside the map.
    upwards = sorted(zip(named, plane.labels, strict=True), key=lambda pair: pair[0][1])
    for place, (point, label) in enumerate(upwards):
        short = label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…"
        axes.annotate(
            " ".join(short.split()),
            point,
            xytext=(1.03, (place + 0.5) / len(upwards)),
            textcoords="axes fraction",
            va="center",
            fontsize=9,
            parse_math=False,
            arrowprops={"arrowstyle": "-", "color": "0.7", "lw": 0.5, "relpos": (0, 0.5)},
        )
    return figure


def _figure(height: float) -> Figure:
    require_matplotlib()
    from matplotlib.figure import Figure

    return Figure(figsize=(WIDTH, height), layout="constrained")


def _tidy(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    return axes


def _colours(curves: Curves) -> dict[str, str]:
    """Empty curves use up a colour too, so that a model has the same one in every chart."""
    return {name: f"C{at}" for at, (name, curve) in enumerate(curves.items()) if curve}


def _line(axes: Axes, curve: Curve, colour: str, linestyle: str = "-") -> None:
    marker = "o" if len(curve) <= 50 and linestyle != ":" else ""
    axes.plot(list(curve), list(curve.values()), color=colour, ls=linestyle, marker=marker, ms=3.5)


def _dots(axes: Axes, points: list[Point], **style: Any) -> None:
    axes.scatter([x for x, _ in points], [y for _, y in points], **style)


def _overlay(curves: Curves, chance: Curve | None = None) -> tuple[Figure, Axes]:
    """All the curves on one pair of axes, with what a random order would give."""
    figure = _figure(3.8)
    axes = _tidy(figure.add_subplot())
    colours = _colours(curves)
    for name, colour in colours.items():
        _line(axes, curves[name], colour)
    if chance:
        _line(axes, chance, "0.45", linestyle=":")
    names = [*colours, "Random order"] if chance else list(colours)
    legend = axes.legend(axes.lines, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure, axes


def _panels(curves: Curves) -> tuple[Figure, dict[str, tuple[Axes, str]]]:
    """Titled axes and a colour for each curve that is not empty."""
    colours = _colours(curves)
    across, down = min(len(colours), PANELS_PER_ROW), -(-len(colours) // PANELS_PER_ROW)
    figure = _figure(3.0 * down)
    panels = {}
    for at, (name, colour) in enumerate(colours.items(), 1):
        axes = _tidy(figure.add_subplot(down, across, at))
        axes.set_title(name, fontsize=11, parse_math=False)
        axes.locator_params(axis="x", integer=True, nbins=6)
        panels[name] = axes, colour
    return figure, panels
