"""What the algorithms that learn in sweeps share: when to stop, and where to start."""

from typing import Any, TypeVar

import numpy as np
from pyspark.sql import DataFrame

from r4tings_recommender.algorithms.base import Recommender, model_setting
from r4tings_recommender.core import ids
from r4tings_recommender.core.blocks import Kernel
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.log import progress
from r4tings_recommender.core.params import Setting, accessors, column_name, number, setting, whole
from r4tings_recommender.core.ratings import Ratings
from r4tings_recommender.core.shared_params import HasK, HasRegParam, factors_setting
from r4tings_recommender.core.validation import Reading
from r4tings_recommender.kernels import arrays
from r4tings_recommender.models.params import ServingParams
from r4tings_recommender.models.recommender import IterativeModel

M = TypeVar("M", bound=IterativeModel)


def sweeps_setting(default: int) -> Setting[int]:
    return setting("most sweeps over the ratings", whole(1), default=default)


class IterativeParams(HasK, HasRegParam, ServingParams):
    k: Setting[int] = factors_setting(64)
    maxIter: Setting[int] = sweeps_setting(15)
    getMaxIter, setMaxIter = accessors(maxIter)
    tol: Setting[float] = setting(
        "stop once three sweeps in a row change the objective by under this share; 0 never does",
        number(0),
        default=1e-5,
    )
    getTol, setTol = accessors(tol)
    validationIndicatorCol: Setting[str | None] = setting(
        "boolean column that marks rows to validate on and not learn from; the best sweep is kept",
        column_name,
        default=None,
    )
    getValidationIndicatorCol, setValidationIndicatorCol = accessors(validationIndicatorCol)
    patience: Setting[int] = setting(
        "sweeps to go on for after the best validation error", whole(1), default=5
    )
    getPatience, setPatience = accessors(patience)


def summed_error(data: Ratings, task: Kernel) -> list[float]:
    """A validation task's summed error, and the number of rows behind it."""
    return data.blocks.sum(task, {"error": ((2,), np.float64)})["error"].tolist()


class Monitor:
    """Follows a fit: keeps its histories and its best item side, and says when to stop."""

    def __init__(self, stage: IterativeParams, data: Ratings) -> None:
        self.stage, self.data = stage, data
        self.objective: list[float] = []
        self.validation: list[float] = []
        self.best: Any = None
        if stage.getValidationIndicatorCol() and not data.held:
            raise InputError(
                f"Column {stage.getValidationIndicatorCol()!r} marks no row for validation."
            )

    @property
    def histories(self) -> dict[str, list[float]]:
        return {"objective": self.objective, "validation": self.validation}

    def mean_error(self, task: Kernel) -> float:
        total, count = summed_error(self.data, task)
        if not count:
            raise InputError("No validation row is a liked item that is new to its user.")
        return total / count

    def is_done(self, side: Any, objective: float, error: float | None) -> bool:
        self.objective.append(float(objective))
        progress(type(self.stage).__name__, len(self.objective), self.stage.getMaxIter())
        stale = 0
        if error is not None:
            self.validation.append(error)
            stale = len(self.validation) - 1 - int(np.argmin(self.validation))
        if not stale:
            self.best = side
        changes = np.abs(np.diff(self.objective[-4:]))
        settled = len(changes) == 3 and bool(np.all(changes < self.stage.getTol() * abs(objective)))
        return settled or stale >= self.stage.getPatience()


class Iterative(IterativeParams, Recommender[M]):
    initialModel: Setting[IterativeModel | None] = model_setting(
        "a model of this algorithm to start from; items that it lacks start afresh", IterativeModel
    )
    getInitialModel, setInitialModel = accessors(initialModel)

    def _reading(self, dataset: DataFrame) -> Reading:
        reading, initial = super()._reading(dataset), self.getInitialModel()
        if name := self.getValidationIndicatorCol():
            reading.hold_out(name)
        if initial is not None and not isinstance(initial, self._model_type):
            raise InputError(
                f"initialModel must be a {self._model_type.__name__}, "
                f"not a {type(initial).__name__}."
            )
        return reading

    def _warm(self, data: Ratings, fresh: np.ndarray, name: str, divisor: float = 1) -> None:
        """Copy the initial model's array of this name over the rows of the items that it knows."""
        if (initial := self.getInitialModel()) is None:
            return
        side = initial._side
        ids.wider(side.ids.type, data.items.type, "the new ratings have")
        if side.k > min(self.getK(), data.users, len(data.items)):
            raise InputError(f"initialModel has k={side.k}, which is more than this fit's.")
        places, old = arrays.positions(data.items, side.ids), getattr(side, name)
        rows = np.flatnonzero(places >= 0)
        fresh[(rows, slice(side.k))[: old.ndim]] = old[places[rows]] / divisor
