"""An estimator joins the contract by being listed in `ESTIMATORS`."""

from dataclasses import dataclass, field

import pytest
from pyspark.ml import Pipeline

import r4tings_recommender as r4


@dataclass(eq=False)
class Entry:
    cls: type
    small: dict = field(default_factory=dict)  # Params that suit a few hundred ratings.
    core: bool = False  # Also runs the tests of shared code by default.
    explains: bool = True
    relates: bool = True
    counts: bool = False  # A repeated pair adds up.
    rates: bool = False  # Its scores are predicted ratings, with biases.
    floor: float | None = None  # The share of held-out likes that it must find in planted data.
    reads: int = 1  # The stages that read the input.

    @property
    def name(self):
        return self.cls.__name__

    def takes(self, param):
        return param in self.cls.settings()

    def build(self, **params):
        """The estimator, with those of the Params that it has."""
        return self.cls(**{n: v for n, v in (self.small | params).items() if self.takes(n)})

    def fit(self, ratings, **params):
        return self.build(**params).fit(ratings)


class ThreeStages(Entry):
    def takes(self, param):
        return super().takes(param) or param in r4.SingleValueDecomposition.settings()

    def fit(self, ratings, **params):
        return Pipeline(stages=self.stages(**params)).fit(ratings).stages[-1]

    def build(self, **params):
        return self.stages(**params)[-1]

    def stages(self, **params):
        return [
            Entry(r4.GeneralMeanRatingBaseline, self.small).build(**params),
            Entry(r4.SingleValueDecomposition, self.small).build(
                **params | {"ratingCol": "residual"}
            ),
            Entry(self.cls).build(**params),
        ]


_MEANS = {"explains": False, "relates": False, "rates": True}
_SHRUNK = {"lambda2": 2, "lambda3": 1}
_SGD = {"k": 3, "maxIter": 20, "regParam": 0.05}

ESTIMATORS = [
    Entry(r4.SimpleMeanRatingBaseline, **_MEANS),
    Entry(r4.GeneralMeanRatingBaseline, _SHRUNK, **_MEANS),
    Entry(r4.SingleValueDecomposition, {"k": 3}, floor=0.8),
    ThreeStages(
        r4.BaselineSingleValueDecomposition,
        _SHRUNK | {"k": 3, "solver": "lanczos"},
        core=True,
        rates=True,
        reads=2,
    ),
    Entry(r4.PureSVD, {"k": 3}, floor=0.8),
    Entry(r4.ImplicitALS, {"k": 3, "regParam": 1.0}, core=True, counts=True, floor=0.8),
    Entry(r4.MatrixFactorization, _SGD, explains=False, rates=True),
    Entry(r4.SVDPlusPlus, _SGD, explains=False, rates=True),
    Entry(r4.ItemKNN, core=True, counts=True, floor=0.8),
    Entry(r4.Popularity, explains=False, relates=False, counts=True),
]


def each(where=lambda entry: True, by_default=lambda entry: True):
    """Run a test on these estimators: some by default, and the rest as slow tests."""
    return pytest.mark.parametrize(
        "entry",
        [
            pytest.param(entry, id=entry.name, marks=[] if by_default(entry) else pytest.mark.slow)
            for entry in ESTIMATORS
            if where(entry)
        ],
    )


every = each()
shared = each(by_default=lambda entry: entry.core)
once = each(by_default=lambda entry: entry.cls is r4.ItemKNN)
