"""A fitted model, asked in the command line's terms: the columns are user, item and rating."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_type

import r4tings_recommender as r4
from r4tings_recommender.cli import ids
from r4tings_recommender.cli.algorithms import Algorithm, adapt
from r4tings_recommender.cli.reading import Reading
from r4tings_recommender.cli.settings import Settings
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.filesystem import Location, locate
from r4tings_recommender.io.lists import read_ids

MODEL_HELP = "A saved model, from `r4tings fit` or from Python."
ModelPath = Annotated[str, typer.Option("--model", metavar="PATH", help=MODEL_HELP)]
FoldIn = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Whole histories of new or changed users, to serve too."),
]


def model_folder(spark: SparkSession, path: str) -> Location:
    """The saved model, which in a saved PipelineModel is the last stage."""
    root = locate(spark, path)
    stages = (root / "stages").names()
    return root / "stages" / max(stages) if stages else root


@contextmanager
def side_file(header: str) -> Iterator[None]:
    """Keep an error about a list or titles from advising options that only ratings have."""
    try:
        yield
    except InputError as error:
        if "`" not in str(error):
            raise
        raise InputError(
            f"{error} (The options for reading ratings do not apply to this file: save it as "
            f"UTF-8 CSV with the header {header}.)"
        ) from None


class Served:
    def __init__(self, model: Any, reading: Reading) -> None:
        self.model, self.reading, self.spark = model, reading, model._spark

    @classmethod
    def load(cls, spark: SparkSession, path: str, reading: Reading) -> "Served":
        model = r4.RecommenderModel.read().load(model_folder(spark, path).path)
        model.setParams(
            userCol="user",
            itemCol="item",
            ratingCol=model.getRatingCol() and "rating",
            timestampCol="timestamp",
            outputCol="score",
            topN=None,
            rankCol=None,
            handleInvalid=reading.handleInvalid,
        )
        return cls(model, reading)

    @classmethod
    def fit(
        cls,
        spark: SparkSession,
        path: str,
        reading: Reading,
        algorithm: Algorithm,
        settings: Settings,
    ) -> "Served":
        from pyspark.ml import Pipeline

        from r4tings_recommender.core import intake

        [recipe] = settings.recipes([algorithm], reading.handleInvalid)
        ratings = reading.read(spark, path)
        recipe.adapt(ratings, path)
        if len(recipe.stages) > 1:
            ratings = intake.rereadable(ratings)  # Or each stage would parse the text again.
        return cls(Pipeline(stages=recipe.stages).fit(ratings).stages[-1], reading)

    def fold_in(self, path: str | None) -> "Served":
        if not path:
            return self
        ratings = self.ratings(path)
        adapt(self.model, type(self.model).__name__, ratings, path)
        return Served(self.model.foldIn(ratings), self.reading)

    def ratings(self, path: str) -> DataFrame:
        return self._conformed(self.reading.read(self.spark, path), path)

    def listed(self, path: str | None) -> DataFrame | None:
        """A file of items, or of (user, item) pairs."""
        if not path:
            return None
        with side_file("item, or user,item"):
            return self._conformed(read_ids(self.spark, path), path)

    def typed(self, role: str, texts: Sequence[str] | None) -> list[Any] | None:
        return ids.typed(texts, self.id_types[role], role) if texts else None

    @property
    def id_types(self) -> dict[str, Any]:
        return {"user": self.model._users.id_type, "item": self.model._side.ids.type}

    def _conformed(self, frame: DataFrame, path: str) -> DataFrame:
        kinds = {role: from_arrow_type(kind) for role, kind in self.id_types.items()}
        return ids.conformed(frame, kinds, path)
