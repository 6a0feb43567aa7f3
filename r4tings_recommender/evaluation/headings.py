"""The columns of a comparison: how each is labelled, printed and explained."""

from collections.abc import Iterable
from dataclasses import dataclass

from r4tings_recommender.evaluation.metrics import LOWER_IS_BETTER, PERCENTILE_RANK


@dataclass(frozen=True)
class Heading:
    key: str
    label: str
    meaning: str
    """A sentence, in which `{k}` is the length of a list."""
    pattern: str = "{:.3f}"
    contest: bool = True

    def text(self, value: float | None) -> str:
        return "-" if value is None else self.pattern.format(value)

    @property
    def lower_is_better(self) -> bool:
        return self.key in LOWER_IS_BETTER or self.key == "fitSeconds"

    def best(self, values: Iterable[float | None]) -> str | None:
        """The winning figure as it is printed; None where nothing tells the models apart."""
        known = [value for value in values if value is not None]
        if not self.contest or len(set(map(self.text, known))) < 2:
            return None
        return self.text(min(known) if self.lower_is_better else max(known))


HEADINGS = (
    Heading("rmse", "RMSE", "Root mean squared error of the predicted ratings."),
    Heading("mae", "MAE", "Mean absolute error of the predicted ratings."),
    Heading("precision", "Prec", "Precision: the share of a user's top {k} that is relevant."),
    Heading(
        "recall", "Recall", "The share of a user's relevant test items that reach the top {k}."
    ),
    Heading(
        "ndcg", "NDCG", "Hits in the top {k}, the early ones counting more; 1 is a perfect list."
    ),
    Heading("map", "MAP", "Mean average precision: the precision at each hit in the top {k}."),
    Heading(
        "mrr", "MRR", "Mean reciprocal rank: one over the place of the first hit in the top {k}."
    ),
    Heading("hitRate", "Hit", "Hit rate: the share of users with a hit in their top {k}."),
    Heading(
        PERCENTILE_RANK,
        "EPR",
        "Expected percentile rank: how far down the whole list a test item lies, weighted by its "
        "rating. 0 is the top, and a random order gives 0.5.",
        "{:.4f}",
    ),
    Heading(
        "coverage",
        "Cover",
        "Coverage: the share of the training items that are in some test user's top {k}.",
        "{:.1%}",
    ),
    Heading(
        "coldShare",
        "Cold",
        "The share of test rows whose user or item does not occur in training.",
        "{:.1%}",
        contest=False,
    ),
    Heading("fitSeconds", "Fit", "Time taken to fit the model.", "{:.1f}s"),
)
