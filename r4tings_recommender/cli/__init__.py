"""The `r4tings` command. docs/command-line.md is the reference.

These modules import pyspark.ml and the algorithms only inside functions, so that the slow imports
overlap with the JVM's start.
"""

from collections.abc import Sequence

import typer

from r4tings_recommender.cli import (
    evaluate,
    explain,
    fit,
    info,
    predict,
    recommend,
    similar,
    warm_up,
)
from r4tings_recommender.cli.command import command
from r4tings_recommender.cli.help import ListsSettings

app = typer.Typer(
    help="Fit, serve and compare recommenders on Spark.", no_args_is_help=True, add_completion=False
)
app.command(cls=ListsSettings)(command(recommend.recommend))
app.command(cls=ListsSettings)(command(fit.fit))
app.command()(command(predict.predict))
app.command()(command(similar.similar))
app.command()(command(explain.explain))
app.command(cls=ListsSettings)(command(evaluate.evaluate))
app.command()(command(info.info))
app.command("warm-up")(command(warm_up.warm_up))


def main(args: Sequence[str] | None = None) -> None:
    """Run one command, by default that of `sys.argv`, and exit with its status."""
    typer.main.get_command(app).main(args, prog_name="r4tings")
