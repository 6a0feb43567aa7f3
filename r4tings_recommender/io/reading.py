"""The steps that every reader takes: open, choose columns, convert, and say what was assumed."""

import os
import re
from collections.abc import Callable, Mapping

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.filesystem import locate
from r4tings_recommender.core.log import log
from r4tings_recommender.io.convert import Conversion, Rules
from r4tings_recommender.io.names import Choice, Columns
from r4tings_recommender.io.tables import Hints, open_table

Chooser = Callable[[Columns, Mapping[str, Choice]], dict[str, int]]
# What Spark's failures say when the file is at fault, rather than the cluster.
DAMAGE = re.compile(
    "not a Parquet file|Unexpected end of input stream|Compressed file ended|truncated data"
)


def read(
    spark: SparkSession,
    path: str | os.PathLike[str],
    choose: Chooser,
    choices: Mapping[str, Choice],
    hints: Hints,
    rules: Rules,
) -> DataFrame:
    location = locate(spark, path)
    named = tuple(choice for choice in choices.values() if isinstance(choice, str))
    taken_for = ""
    try:
        table = open_table(location, hints, named)
        taken_for = f" (taken for {table.description})"
        found = choose(table.columns, choices)
        conversion = Conversion(table, found, rules)
        frame = conversion.run()
    except InputError as error:
        raise InputError(f"Cannot read {location}{taken_for}: {error}") from None
    except (PySparkException, Py4JJavaError) as error:
        if damage := DAMAGE.search(str(error)):
            raise InputError(f"Cannot read {location}: it is damaged ({damage[0]}).") from error
        raise
    columns = table.columns
    labels = [repr(name) if columns.headed else f"column {name}" for name in columns.names]
    parts = [table.description, ", ".join(f"{r} = {labels[found[r]]}" for r in frame.columns)]
    if spare := columns.filled(found):
        parts.append("not used: " + ", ".join(labels[i] for i in spare))
    log.info("Read %s as %s.", location, "; ".join(parts + conversion.notes))
    return frame
