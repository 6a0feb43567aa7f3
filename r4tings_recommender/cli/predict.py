"""r4tings predict"""

from typing import Annotated

from typer import Argument, Option

from r4tings_recommender.cli.engine import Engine
from r4tings_recommender.cli.output import Output
from r4tings_recommender.cli.reading import Reading
from r4tings_recommender.cli.served import FoldIn, ModelPath, Served
from r4tings_recommender.cli.titles import Titles, titled


def predict(
    *,
    pairs: Annotated[str, Argument(help="Users and items, in any form that ratings may have.")],
    model: ModelPath,
    rank: Annotated[
        bool, Option("--rank", help="Add each item's place among the user's unseen items.")
    ] = False,
    fold_in: FoldIn = None,
    output: Output,
    titles: Titles,
    reading: Reading,
    engine: Engine,
) -> None:
    """Score user-item pairs."""
    spark = output.prepare(engine, [pairs, model, fold_in, titles.items])
    served = Served.load(spark, model, reading).fold_in(fold_in)
    scored = served.model.setRankCol("rank" if rank else None).transform(served.ratings(pairs))
    output.deliver(titled(scored, titles.read(spark)), order=["user", "item"])
