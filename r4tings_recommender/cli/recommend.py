"""r4tings recommend"""

from typing import Annotated

from typer import Argument, Option

from r4tings_recommender.cli.algorithms import Algorithm
from r4tings_recommender.cli.engine import Engine
from r4tings_recommender.cli.output import Output
from r4tings_recommender.cli.reading import RATINGS_HELP, Reading
from r4tings_recommender.cli.served import MODEL_HELP, FoldIn, Served
from r4tings_recommender.cli.settings import Settings
from r4tings_recommender.cli.titles import Titles, titled
from r4tings_recommender.core.errors import InputError


def recommend(
    *,
    ratings: Annotated[
        str | None, Argument(help=f"{RATINGS_HELP} With --model: more rows that count as seen.")
    ] = None,
    model: Annotated[str | None, Option(metavar="PATH", help=MODEL_HELP)] = None,
    algorithm: Annotated[
        Algorithm | None, Option(metavar="NAME", help="See below.", show_default="baseline-svd")
    ] = None,
    settings: Settings,
    top_n: Annotated[int, Option(min=1, help="Items for each user.")] = 10,
    user: Annotated[list[str] | None, Option(metavar="ID", help="Only this user. Repeats.")] = None,
    candidates: Annotated[
        str | None, Option(metavar="FILE", help="The only items, or user-item pairs, to list.")
    ] = None,
    exclude: Annotated[
        str | None, Option(metavar="FILE", help="Items, or user-item pairs, never to list.")
    ] = None,
    fold_in: FoldIn = None,
    include_seen: Annotated[
        bool, Option("--include-seen", help="Also list what the user already has.")
    ] = False,
    output: Output,
    titles: Titles,
    reading: Reading,
    engine: Engine,
) -> None:
    """List each user's best items, from a saved model or from one fitted on the spot."""
    if not (ratings or model):
        raise InputError("Give a ratings file to fit on, or a saved model with --model.")
    if model and (algorithm or settings != Settings()):
        raise InputError("A saved model is already fitted: drop --algorithm, --baseline and --set.")
    spark = output.prepare(engine, [ratings, model, candidates, exclude, fold_in, titles.items])
    names, seen = titles.read(spark), None
    if model:
        served = Served.load(spark, model, reading)
        seen = served.ratings(ratings) if ratings else None
    elif ratings:
        served = Served.fit(spark, ratings, reading, algorithm or Algorithm.BASELINE_SVD, settings)
    served = served.fold_in(fold_in)
    lists = served.model.recommend(
        seen,
        top_n,
        served.typed("user", user),
        candidates=served.listed(candidates),
        exclude=served.listed(exclude),
        excludeSeen=not include_seen,
    )
    output.deliver(titled(lists, names))
