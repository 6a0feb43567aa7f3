"""A comparison as one self-contained HTML page."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING

from r4tings_recommender.evaluation import charts
from r4tings_recommender.evaluation.details import POPULARITY_BINS, Curve, Details, best_by_k
from r4tings_recommender.evaluation.headings import Heading
from r4tings_recommender.evaluation.metrics import LOWER_IS_BETTER
from r4tings_recommender.evaluation.scorecard import Scorecard, headings, list_lengths

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def render(cards: Sequence[Scorecard], *, title: str, facts: dict[str, str]) -> str:
    """The table, what its columns mean, and each plot that the cards have the details for."""
    style = files("r4tings_recommender.evaluation").joinpath("report.css").read_text("utf-8")
    parts = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title>\n<style>\n{style}</style>\n</head>\n<body>",
        f"<h1>{escape(title)}</h1>",
        _definitions(list(facts.items())),
        "<h2>Results</h2>",
        "<p>The best figure of each column is marked. ↑ higher is better, ↓ lower is better.</p>",
        _table(cards),
        _definitions([(h.label, h.meaning.format(k=list_lengths(cards))) for h in headings(cards)]),
    ]
    if settings := [(card.name, card.settings_text()) for card in cards if card.settings]:
        parts += ["<h2>Settings</h2>", _definitions(settings)]
    for heading, reading, figure in _plots(cards):
        parts.append(f"<h2>{escape(heading)}</h2>\n<p>{escape(reading)}</p>")
        parts.append(f"<figure>{_svg(figure, heading)}</figure>")
    return "\n".join([*parts, "</body>\n</html>\n"])


def _definitions(entries: list[tuple[str, str]]) -> str:
    lines = [f"<dt>{escape(term)}</dt><dd>{escape(text)}</dd>" for term, text in entries]
    return "\n".join(["<dl>", *lines, "</dl>"])


def _table(cards: Sequence[Scorecard]) -> str:
    columns = headings(cards)

    def head(heading: Heading) -> str:
        arrow = (" ↓" if heading.lower_is_better else " ↑") if heading.contest else ""
        return f'<th scope="col">{heading.label}{arrow}</th>'

    def cell(card: Scorecard, heading: Heading) -> str:
        text = heading.text(card.figures()[heading.key])
        best = heading.best(other.figures()[heading.key] for other in cards)
        return f'<td class="best">{text}</td>' if text == best else f"<td>{text}</td>"

    rows = ['<th scope="col">Model</th>' + "".join(map(head, columns))]
    for card in cards:
        cells = "".join(cell(card, heading) for heading in columns)
        rows.append(f'<th scope="row">{escape(card.name)}</th>{cells}')
    body = "\n".join(f"<tr>{row}</tr>" for row in rows)
    return f'<div class="scroll"><table>\n{body}\n</table></div>'


def _plots(cards: Sequence[Scorecard]) -> Iterator[tuple[str, str, Figure]]:
    """The heading, the way to read it, and the figure, for each plot that applies."""
    details = {card.name: card.details or Details() for card in cards}

    def curves(part: str) -> dict[str, Curve]:
        return {name: getattr(each, part) for name, each in details.items()}

    if any((ranks := curves("rank_distribution")).values()):
        yield (
            "Where the test items rank",
            "Each curve gives the share of test items that lie within the top part of their "
            "user's list. Higher is better, and the left end is what users see.",
            charts.rank_distribution(ranks),
        )
    if any((bins := curves("by_popularity")).values()):
        yield (
            "Quality by item popularity",
            f"The items are cut into {POPULARITY_BINS} equal groups by their number of users. "
            "Lower is better; a curve that is low only on the right finds just the popular items.",
            charts.quality_by_popularity(bins, POPULARITY_BINS),
        )
    for metric in dict.fromkeys(card.tuning_metric for card in cards):
        larger = metric not in LOWER_IS_BETTER
        by_k = {
            card.name: best_by_k(card.tuning if card.tuning_metric == metric else [], larger)
            for card in cards
        }
        if any(len(curve) > 1 for curve in by_k.values()):
            yield (
                f"Quality against k: {metric}",
                "The best result on the validation rows for each number of factors. "
                f"{'Higher' if larger else 'Lower'} is better; where the curve flattens, more "
                "factors only cost time.",
                charts.quality_by_k(by_k, f"Validation {metric}"),
            )
    if any((objectives := curves("objective")).values()):
        yield (
            "Learning curves",
            "What each model minimises, after each iteration and on its own scale. A curve that "
            "still falls has not converged; a validation error that turns up shows overfitting.",
            charts.learning_curves(objectives, curves("validation")),
        )
    if any((spectra := curves("spectrum")).values()):
        yield (
            "Singular values",
            "The strength of each factor. A sharp bend means that a few factors dominate the rest.",
            charts.spectrum(spectra),
        )
    for name, each in details.items():
        if each.taste_map:
            yield (
                f"Taste map: {name}",
                "A sample of users and the most popular items along the model's two strongest "
                "directions. Items that lie close together appeal to the same users, and a user "
                "tends to like the items in the same direction from (0, 0).",
                charts.taste_map(each.taste_map),
            )


def _svg(figure: Figure, salt: str) -> str:
    """Inline SVG that holds real text, so that the browser finds a font for any script."""
    from matplotlib import rc_context

    out = io.StringIO()
    # The salt makes the element ids repeatable, and different in each figure.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": salt}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(
            out, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    document = out.getvalue()
    return document[document.index("<svg") :]
