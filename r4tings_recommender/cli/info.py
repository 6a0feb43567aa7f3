"""r4tings info"""

from datetime import datetime, timezone
from typing import Annotated

from typer import Argument, Option

from r4tings_recommender.cli.engine import Engine
from r4tings_recommender.cli.served import MODEL_HELP, model_folder
from r4tings_recommender.core.errors import InputError


def info(
    *,
    path: Annotated[str | None, Argument(help=MODEL_HELP)] = None,
    model: Annotated[str | None, Option(metavar="PATH", help="The same, as an option.")] = None,
    engine: Engine,
) -> None:
    """Show a saved model's size, format version and Params, without loading it."""
    if not (chosen := path or model) or (path and model):
        raise InputError("Name one saved model.")
    spark = engine.start([])
    from r4tings_recommender.core.persistence import saved_metadata

    record = saved_metadata(model_folder(spark, chosen))
    saved = datetime.fromtimestamp(record["timestamp"] // 1000, timezone.utc)
    state, given = record["state"], record["paramMap"]
    facts = {
        "Model": record["class"].rsplit(".", 1)[-1],
        **{n.title(): f"{state[n]:,}" for n in ("users", "items", "ratings") if n in state},
        "Saved": saved.isoformat(),
        "Format version": record["formatVersion"],
        "Package version": record["packageVersion"],
        "Spark version": record["sparkVersion"],
    }
    for name, value in facts.items():
        print(f"{name:<17}{value}")
    print("\nParams")
    for name, value in sorted((record["defaultParamMap"] | given).items()):
        print(f"  {name}={value}{'' if name in given else '  (default)'}")
