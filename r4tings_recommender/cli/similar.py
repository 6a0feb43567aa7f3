"""r4tings similar"""

from typing import Annotated

from pyspark.sql import DataFrame
from typer import Option

from r4tings_recommender.cli.engine import Engine
from r4tings_recommender.cli.output import Output
from r4tings_recommender.cli.reading import Reading
from r4tings_recommender.cli.served import FoldIn, ModelPath, Served
from r4tings_recommender.cli.titles import Titles, titled
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.log import log


def similar(
    *,
    model: ModelPath,
    item: Annotated[
        list[str] | None, Option(metavar="ID", help="Repeats. By default every item.")
    ] = None,
    user: Annotated[
        list[str] | None, Option(metavar="ID", help="Find users like this one instead. Repeats.")
    ] = None,
    top_n: Annotated[int, Option(min=1, help="Neighbours of each.")] = 10,
    fold_in: FoldIn = None,
    output: Output,
    titles: Titles,
    reading: Reading,
    engine: Engine,
) -> None:
    """List the nearest items, or users, by cosine."""
    if item and user:
        raise InputError("Give --item or --user, not both.")
    spark = output.prepare(engine, [model, fold_in, titles.items])
    served = Served.load(spark, model, reading).fold_in(fold_in)
    role, search = (
        ("user", served.model.similarUsers) if user else ("item", served.model.similarItems)
    )
    asked = served.typed(role, user or item)
    nearest = search(top_n, asked)
    if asked:
        _name_the_missing(role, asked, nearest)
    output.deliver(titled(nearest, titles.read(spark)))


def _name_the_missing(role: str, asked: list[object], nearest: DataFrame) -> None:
    found = [row[0] for row in nearest.where("rank = 1").select(role).collect()]
    if missing := ", ".join(repr(each) for each in asked if each not in found):
        message = f"The model does not know the {role} {missing}, or has no neighbour for it."
        if not found:
            raise InputError(message)
        log.warning("%s", message)
