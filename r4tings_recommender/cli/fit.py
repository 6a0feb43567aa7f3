"""r4tings fit"""

from typing import Annotated

from typer import Argument, Option

from r4tings_recommender.cli.algorithms import Algorithm
from r4tings_recommender.cli.engine import Engine
from r4tings_recommender.cli.output import Overwrite
from r4tings_recommender.cli.reading import RATINGS_HELP, Reading
from r4tings_recommender.cli.served import Served
from r4tings_recommender.cli.settings import Settings
from r4tings_recommender.core.filesystem import locate
from r4tings_recommender.core.log import log
from r4tings_recommender.io.results import refuse_inputs


def fit(
    *,
    ratings: Annotated[str, Argument(help=RATINGS_HELP)],
    model: Annotated[str, Option("--model", "--output", metavar="PATH", help="Save it here.")],
    algorithm: Annotated[
        Algorithm, Option(metavar="NAME", help="See below.")
    ] = Algorithm.BASELINE_SVD,
    settings: Settings,
    overwrite: Overwrite = False,
    reading: Reading,
    engine: Engine,
) -> None:
    """Fit a model and save it."""
    spark = engine.start([ratings])
    from r4tings_recommender.core.persistence import check_target

    refuse_inputs(spark, model, [ratings])
    check_target(locate(spark, model), overwrite)
    fitted = Served.fit(spark, ratings, reading, algorithm, settings).model
    (fitted.write().overwrite() if overwrite else fitted.write()).save(model)
    size = f"{fitted.numUsers:,} users and {fitted.numItems:,} items"
    log.info("Saved the %s model of %s to %s.", algorithm.value, size, model)
