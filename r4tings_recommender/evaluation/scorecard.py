"""Everything that is measured of one fitted model, and the ways to print it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from r4tings_recommender.evaluation import details as aggregates
from r4tings_recommender.evaluation.details import Details
from r4tings_recommender.evaluation.evaluator import TopNEvaluator
from r4tings_recommender.evaluation.headings import HEADINGS, Heading
from r4tings_recommender.evaluation.metrics import rating_errors


@dataclass
class Scorecard:
    """One row of a comparison. `tuning` holds each grid point with its validation metric."""

    name: str
    k: int
    rmse: float | None
    mae: float | None
    ranking: dict[str, float]
    coverage: float
    cold_share: float
    fit_seconds: float
    settings: dict[str, Any] = field(default_factory=dict)
    tuning: list[tuple[dict[str, Any], float]] = field(default_factory=list)
    tuning_metric: str = ""
    details: Details | None = None

    def figures(self) -> dict[str, float | None]:
        """Every number, under its key in HEADINGS."""
        return {
            "rmse": self.rmse,
            "mae": self.mae,
            **self.ranking,
            "coverage": self.coverage,
            "coldShare": self.cold_share,
            "fitSeconds": self.fit_seconds,
        }

    def settings_text(self) -> str:
        return ", ".join(
            f"{name}={value:.6g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in self.settings.items()
        )


def measure(
    model: Any,
    train: DataFrame,
    test: DataFrame,
    *,
    name: str,
    fit_seconds: float,
    predicts_ratings: bool,
    k: int = 10,
    threshold: float | None = None,
    settings: dict[str, Any] | None = None,
    details: bool = False,
    titles: DataFrame | None = None,
) -> Scorecard:
    """Measure a model that was fitted on `train`. The frames hold user, item and perhaps rating.

    `details` also gathers what the plots need; `titles` (item, title) labels the taste map.
    """
    evaluator = TopNEvaluator(k=k, relevanceThreshold=threshold)
    ranked = model.transform(test, {model.rankCol: "rank", model.outputCol: "score"}).persist()
    items = train.dropna(subset=["user", "item"]).select("item").distinct().persist()
    try:
        rated = predicts_ratings and "rating" in test.columns
        rmse, mae = rating_errors(ranked) if rated else (None, None)
        listed = model.recommend(topN=k, users=test).select("item").distinct().count()
        card = Scorecard(
            name=name,
            k=k,
            rmse=rmse,
            mae=mae,
            ranking=evaluator.evaluateAll(ranked),
            coverage=listed / max(items.count(), 1),
            cold_share=_cold_share(test, train.select("user").distinct(), items),
            fit_seconds=fit_seconds,
            settings=dict(settings or {}),
        )
        if details:
            card.details = _details(model, evaluator._rows(ranked), train, titles)
        return card
    finally:
        ranked.unpersist()
        items.unpersist()


def _cold_share(test: DataFrame, users: DataFrame, items: DataFrame) -> float:
    # Counted on the test rows themselves, because a model may be set to drop its cold rows.
    warm = test.join(users, "user", "left_semi").join(items, "item", "left_semi")
    counts = test.agg(F.count("*").alias("all")).crossJoin(warm.agg(F.count("*").alias("warm")))
    [(total, known)] = counts.collect()
    return (total - known) / max(total, 1)


def _details(model: Any, rows: DataFrame, train: DataFrame, titles: DataFrame | None) -> Details:
    popularity = aggregates.item_popularity(train).persist()
    try:
        return Details(
            objective=aggregates.numbered(model, "objectiveHistory"),
            validation=aggregates.numbered(model, "validationHistory"),
            spectrum=aggregates.numbered(model, "singularValues"),
            rank_distribution=aggregates.rank_distribution(rows),
            by_popularity=aggregates.quality_by_popularity(
                rows, popularity, aggregates.POPULARITY_BINS
            ),
            taste_map=aggregates.taste_map(model, popularity, titles),
        )
    finally:
        popularity.unpersist()


def headings(cards: Sequence[Scorecard]) -> list[Heading]:
    """The columns in which some card has a figure."""
    return [h for h in HEADINGS if any(card.figures()[h.key] is not None for card in cards)]


def list_lengths(cards: Sequence[Scorecard]) -> str:
    """The k that the cards were measured at, as text."""
    return " or ".join(map(str, sorted({card.k for card in cards})))


def table(cards: Sequence[Scorecard]) -> str:
    """Aligned plain text: a row for each model, and its settings below."""
    columns = headings(cards)
    rows = [["Model", *(heading.label for heading in columns)]]
    rows += [[card.name, *(h.text(card.figures()[h.key]) for h in columns)] for card in cards]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = [
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows
    ]
    if cards:
        k = list_lengths(cards)
        lines += [
            "",
            f"Lists of the top {k}. EPR is the expected percentile rank: lower is better.",
        ]
    lines += [f"{card.name}: {card.settings_text()}" for card in cards if card.settings]
    return "\n".join(lines)


def to_json(cards: Sequence[Scorecard]) -> str:
    """A JSON array with one object for each model, its figures unrounded."""
    records = [
        {
            "name": card.name,
            "k": card.k,
            **card.figures(),
            "settings": card.settings,
            "tuningMetric": card.tuning_metric or None,
            "tuning": [{"settings": point, "value": value} for point, value in card.tuning],
        }
        for card in cards
    ]
    return json.dumps(records, indent=2, ensure_ascii=False)
