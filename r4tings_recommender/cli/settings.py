"""--baseline, --set and --grid: which algorithm gets which value."""

import difflib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from r4tings_recommender.cli.algorithms import Algorithm, Baseline, Recipe
from r4tings_recommender.core.errors import InputError

WORDS = {"none": None, "null": None, "true": True, "false": False}


@dataclass
class Settings:
    baseline: Annotated[
        Baseline | None,
        typer.Option(help="For baseline-svd and baseline.", show_default="general"),
    ] = None
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A setting from the list below. Repeats."),
    ] = None

    def recipes(self, algorithms: Sequence[Algorithm], handle_invalid: str) -> list[Recipe]:
        if self.baseline and not {Algorithm.BASELINE, Algorithm.BASELINE_SVD} & set(algorithms):
            raise InputError("--baseline is for the algorithms baseline-svd and baseline.")
        recipes = [Recipe(algorithm, self.baseline) for algorithm in dict.fromkeys(algorithms)]
        for recipe in recipes:
            # The reader does not scan parquet, so there it is the fit that meets the bad rows.
            recipe.set("handleInvalid", handle_invalid)
        for recipe, name, text in _addressed("--set", self.assignments or [], recipes):
            recipe.set(name, parse_value(text))
        return recipes


def grids(texts: Sequence[str], recipes: list[Recipe]) -> dict[str, dict[str, list[Any]]]:
    """For each algorithm, the checked values of each setting to tune."""
    found: dict[str, dict[str, list[Any]]] = {recipe.name: {} for recipe in recipes}
    for recipe, name, text in _addressed("--grid", texts, recipes):
        convert = recipe.params()[name][0].typeConverter
        found[recipe.name][name] = [convert(parse_value(part)) for part in text.split(",")]
    return found


def parse_value(text: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return WORDS.get(text.strip().lower(), text.strip())


def _addressed(
    option: str, texts: Sequence[str], recipes: list[Recipe]
) -> list[tuple[Recipe, str, str]]:
    """Recipe, name and value. `algorithm.NAME` comes after a bare NAME, and so wins."""
    found = []
    for text in sorted(texts, key=lambda text: "." in text.partition("=")[0]):
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{option} takes NAME=VALUE, not {text!r}.")
        target, _, name = key.strip().rpartition(".")
        chosen = [recipe for recipe in recipes if target in ("", recipe.name)]
        if not chosen:
            raise InputError(f"{option} {text}: {target} is not among the algorithms of this run.")
        takers = [recipe for recipe in chosen if name in recipe.params()]
        if not takers:
            close = difflib.get_close_matches(name, [n for r in chosen for n in r.params()], 1)
            hint = f"Did you mean {close[0]}?" if close else "--help lists them."
            owners = " or ".join(recipe.name for recipe in chosen)
            raise InputError(f"{option} {text}: {name!r} is not a setting of {owners}. {hint}")
        found += [(recipe, name, value) for recipe in takers]
    return found
