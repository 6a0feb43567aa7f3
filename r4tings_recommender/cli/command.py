"""What every command has around it: shared options, logging, and one message for a failure."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any

import typer

from r4tings_recommender.cli.console import reporting
from r4tings_recommender.cli.failures import describe


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each dataclass parameter as its fields, so that an option is declared once."""
    own = inspect.signature(function).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def run(**values: Any) -> None:
        debug = values["debug"]
        try:
            for name, group in groups.items():
                values[name] = group(**{field: values.pop(field) for field in members[name]})
            with reporting(debug):
                function(**values)
            sys.stdout.flush()
        except BrokenPipeError:
            raise  # Typer ends quietly on this one.
        except Exception as error:
            if debug:
                raise
            print(f"Error: {describe(error)}", file=sys.stderr)
            raise typer.Exit(1) from None

    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name in own
        for parameter in members.get(name, {name: own[name]}).values()
    ]
    run.__name__, run.__doc__ = function.__name__, function.__doc__
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
