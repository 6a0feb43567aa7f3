"""r4tings evaluate"""

import os
from typing import Annotated

from typer import Argument, Option

from r4tings_recommender.cli.algorithms import Algorithm
from r4tings_recommender.cli.engine import Engine
from r4tings_recommender.cli.holdout import Holdout
from r4tings_recommender.cli.output import Overwrite
from r4tings_recommender.cli.reading import RATINGS_HELP, Reading
from r4tings_recommender.cli.settings import Settings, grids
from r4tings_recommender.cli.titles import Titles, option
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.log import log
from r4tings_recommender.io.results import check_output, write_text


def evaluate(
    *,
    ratings: Annotated[str, Argument(help=RATINGS_HELP)],
    algorithm: Annotated[
        list[Algorithm] | None,
        Option(metavar="NAME", help="See below. Repeats.", show_default="baseline-svd"),
    ] = None,
    settings: Settings,
    grid: Annotated[
        list[str] | None,
        Option(metavar="NAME=V1,V2", help="Tune on a fifth of the training rows. Repeats."),
    ] = None,
    metric: Annotated[
        str, Option(help="What --grid tunes for: a metric of TopNEvaluator, rmse or mae.")
    ] = "ndcg",
    top_n: Annotated[int, Option(min=1, help="Length of the lists that are measured.")] = 10,
    threshold: Annotated[
        float | None, Option(help="Least rating that makes a test row relevant.")
    ] = None,
    holdout: Holdout,
    json: Annotated[str | None, option(metavar="PATH", help="Also write the figures.")] = None,
    report: Annotated[
        str | None, option(metavar="FILE.html", help="Also write a page with plots.")
    ] = None,
    overwrite: Overwrite = False,
    titles: Titles,
    reading: Reading,
    engine: Engine,
) -> None:
    """Compare algorithms on held-out rows. Popularity is always among them."""
    if json and report and os.path.realpath(json) == os.path.realpath(report):
        raise InputError("--json and --report need different paths.")
    inputs = [ratings, holdout.test, titles.items]
    spark = engine.start(inputs)
    from r4tings_recommender.cli.comparison import Comparison, check_metric
    from r4tings_recommender.evaluation import charts, scorecard
    from r4tings_recommender.evaluation.report import render

    for path in filter(None, (json, report)):
        check_output(spark, path, overwrite=overwrite, inputs=inputs)
    if report:
        charts.require_matplotlib()
    algorithms = [*(algorithm or [Algorithm.BASELINE_SVD]), Algorithm.POPULARITY]
    recipes = settings.recipes(algorithms, reading.handleInvalid)
    tuning = grids(grid or [], recipes)
    check_metric(metric, [recipe for recipe in recipes if tuning[recipe.name]])

    train, test = holdout.sides(spark, ratings, reading)
    sizes = {"training": train.count(), "test": test.count()}
    for side, size in sizes.items():
        if not size:
            raise InputError(f"There are no {side} rows ({holdout}).")
    for recipe in recipes:
        recipe.adapt(train, ratings)
    rows = " and ".join(f"{size:,} {side} rows" for side, size in sizes.items())
    log.info("%s (%s).", rows, holdout)

    comparison = Comparison(
        train, test, top_n, threshold, metric, holdout.seed, bool(report), titles.read(spark)
    )
    cards = [comparison.card(recipe, tuning[recipe.name]) for recipe in recipes]
    print(scorecard.table(cards))
    if json:
        write_text(spark, json, scorecard.to_json(cards) + "\n", overwrite=overwrite)
    if report:
        relevant = "every test row" if threshold is None else f"a rating of {threshold:g} or more"
        facts = {"Ratings": ratings, "Test rows": str(holdout), "Size": rows, "Relevant": relevant}
        page = render(cards, title=f"Recommenders on {os.path.basename(ratings)}", facts=facts)
        write_text(spark, report, page, overwrite=overwrite)
