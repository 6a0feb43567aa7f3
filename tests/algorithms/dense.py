"""Between dense matrices, where NaN is a blank, and DataFrames."""

import numpy as np
import pyarrow as pa

from r4tings_recommender.core import compat


def as_frame(spark, matrix, **more):
    user, item = np.nonzero(~np.isnan(matrix))
    columns = {"user": user, "item": item, "rating": matrix[user, item]}
    table = pa.table(columns | {name: values[user, item] for name, values in more.items()})
    return compat.from_arrow(spark, table, compat.spark_schema(table.schema))


def column(frame, name="features"):
    """A column, in the order of the frame's first."""
    return np.array([row[name] for row in sorted(frame.collect())])


def all_scores(spark, model, shape):
    scored = compat.to_arrow(model.transform(as_frame(spark, np.zeros(shape))))
    matrix = np.empty(shape)
    matrix[scored["user"].to_numpy(), scored["item"].to_numpy()] = scored[model.getOutputCol()]
    return matrix
