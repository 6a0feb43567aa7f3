"""r4tings explain"""

from itertools import product
from typing import Annotated

import pyarrow as pa
from pyspark.sql import DataFrame
from typer import Argument, Option

from r4tings_recommender.cli.engine import Engine
from r4tings_recommender.cli.output import Output
from r4tings_recommender.cli.reading import Reading
from r4tings_recommender.cli.served import FoldIn, ModelPath, Served
from r4tings_recommender.cli.titles import Titles, titled
from r4tings_recommender.core.errors import InputError


def explain(
    *,
    pairs: Annotated[str | None, Argument(help="A file of the user-item pairs to explain.")] = None,
    model: ModelPath,
    user: Annotated[
        list[str] | None, Option(metavar="ID", help="In place of the file. Repeats.")
    ] = None,
    item: Annotated[
        list[str] | None,
        Option(metavar="ID", help="Repeats. By default each user's top recommendation."),
    ] = None,
    top_n: Annotated[int, Option(min=1, help="Items of the history to show for each pair.")] = 10,
    fold_in: FoldIn = None,
    output: Output,
    titles: Titles,
    reading: Reading,
    engine: Engine,
) -> None:
    """Split a score into what each item of the user's history adds."""
    if (user or item) if pairs else not user:
        raise InputError("Give either a file of pairs, or --user with or without --item.")
    spark = output.prepare(engine, [pairs, model, fold_in, titles.items])
    served = Served.load(spark, model, reading).fold_in(fold_in)
    asked = served.ratings(pairs) if pairs else _named_pairs(served, user, item)
    output.deliver(titled(served.model.explain(asked, top_n), titles.read(spark)))


def _named_pairs(served: Served, user: list[str] | None, item: list[str] | None) -> DataFrame:
    from r4tings_recommender.core.intake import as_frame

    users, items = served.typed("user", user), served.typed("item", item)
    if not (users and items):
        return served.model.recommend(topN=1, users=users)
    kinds = {
        role: pa.int64() if pa.types.is_integer(kind) else kind
        for role, kind in served.id_types.items()
    }
    rows = [{"user": one, "item": other} for one, other in product(users, items)]
    return as_frame(served.spark, pa.Table.from_pylist(rows, pa.schema(kinds)))
