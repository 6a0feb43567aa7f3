"""The algorithms' settings in --help, from their Params."""

from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text
from typer.core import TyperCommand

from r4tings_recommender.cli.algorithms import Algorithm, Recipe


class ListsSettings(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        super().format_help(ctx, formatter)
        lines = {algorithm.value: _lines(Recipe(algorithm)) for algorithm in Algorithm}
        first, *others = lines.values()
        shared = [line for line in first if all(line in other for other in others)]
        table = Table("Algorithm", "--set (default)", "Meaning", box=None)
        own = {name: [line for line in each if line not in shared] for name, each in lines.items()}
        for name, each in (own | {"all of them": shared}).items():
            for place, line in enumerate(each):
                table.add_row("" if place else name, *map(Text, line))
        for column in table.columns[:2]:
            column.no_wrap = True
        Console().print(table)


def _lines(recipe: Recipe) -> list[tuple[str, str]]:
    return [
        (f"{name}={recipe.stage_of(param).getOrDefault(name)}", param.doc)
        for name, (param, *_) in recipe.params().items()
    ]
