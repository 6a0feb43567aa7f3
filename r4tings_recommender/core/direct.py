"""Read a DataFrame's rows without Spark, where that is sure to give the same rows.

Bringing ten million rows through the JVM takes longer than most fits.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import unquote, urlparse
from weakref import WeakKeyDictionary

import pyarrow as pa
import pyarrow.dataset as ds
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_type

from r4tings_recommender.core.filesystem import is_connect

_MOST_FILES = 2000
_COLUMNAR = ("ParquetFileFormat", "OrcFileFormat")
_ROWS_A_TASK = 5_000_000


@dataclass
class Derived:
    """`parent` plus the column `adds`, which `compute` makes from the columns `needs`."""

    parent: DataFrame
    needs: list[str]
    adds: str
    compute: Callable[..., Any]


# The frames that a model's transform returned, so the next stage need not run Spark.
derived: "WeakKeyDictionary[DataFrame, Derived]" = WeakKeyDictionary()


@dataclass
class ParquetScan:
    files: ds.Dataset
    columns: dict[str, str]

    def rows(self) -> int:
        return self.files.count_rows()

    def read(self) -> pa.Table:
        return self.files.to_table(self._projection)

    def shares(self, least: int) -> list[list[Callable[[], Any]]]:
        """For each of some tasks, the calls that give the batches of its row groups."""
        groups = [g for file in self.files.get_fragments() for g in file.split_by_row_group()]
        how = {"schema": self.files.schema, "columns": self._projection, "use_threads": False}
        calls: list[Any] = [partial(ds.Fragment.to_batches, group, **how) for group in groups]
        count = max(1, min(len(calls), max(least, self.rows() // _ROWS_A_TASK)))
        return [calls[share::count] for share in range(count)]

    @property
    def _projection(self) -> dict[str, Any]:
        return {name: ds.field(source) for name, source in self.columns.items()}


def _kind(node: Any) -> str:
    return node.getClass().getSimpleName()


def parquet_scan(frame: DataFrame) -> ParquetScan | None:
    """The frame's files, if it is just some columns of parquet files on the driver's disk."""
    if is_connect(frame.sparkSession):
        return None
    plan, sources = frame._jdf.queryExecution().optimizedPlan(), frame.columns
    if _kind(plan) == "Project":
        outputs = [plan.projectList().apply(place) for place in range(len(sources))]
        outputs = [column.child() if _kind(column) == "Alias" else column for column in outputs]
        if any(_kind(column) != "AttributeReference" for column in outputs):
            return None
        plan, sources = plan.child(), [column.name() for column in outputs]
    if _kind(plan) != "LogicalRelation" or _kind(relation := plan.relation()) != "HadoopFsRelation":
        return None
    # Table formats bring their own subclasses, which may hide rows of the files.
    if (_kind(relation.fileFormat()), _kind(relation.location())) != (
        "ParquetFileFormat",
        "InMemoryFileIndex",
    ):
        return None
    partitioned_by = {name.lower() for name in relation.partitionSchema().fieldNames()}
    listed = relation.inputFiles()
    if not 0 < len(listed) <= _MOST_FILES or partitioned_by & {name.lower() for name in sources}:
        return None
    addresses = [urlparse(address) for address in listed]
    if any(address.scheme != "file" for address in addresses):
        return None
    wanted = {
        name: to_arrow_type(f.dataType) for name, f in zip(sources, frame.schema, strict=True)
    }
    try:
        files = ds.dataset([unquote(a.path) for a in addresses], schema=pa.schema(wanted))
        stored = [fragment.physical_schema for fragment in files.get_fragments()]
        same = all(_alike(s.field(name).type, wanted[name]) for s in stored for name in wanted)
    except (OSError, KeyError, pa.ArrowException):
        return None  # Spark decides what a missing column or a broken file means.
    return ParquetScan(files, dict(zip(frame.columns, sources, strict=True))) if same else None


def _alike(stored: pa.DataType, wanted: pa.DataType) -> bool:
    return stored == wanted or (stored, wanted) == (pa.large_string(), pa.string())


def is_quick_and_stable(frame: DataFrame) -> bool:
    """Whether the frame only scans and filters, so that reading it again is cheap and the same."""
    if is_connect(frame.sparkSession):
        return False
    plan = frame._jdf.queryExecution().optimizedPlan()
    if not plan.deterministic():
        return False
    while _kind(plan) in ("Aggregate", "Project", "Filter"):
        if _kind(plan) == "Aggregate" and not plan.groupingExpressions().isEmpty():
            return False
        plan = plan.child()
    if _kind(plan) == "LogicalRelation":
        relation = plan.relation()
        return _kind(relation) == "HadoopFsRelation" and _kind(relation.fileFormat()) in _COLUMNAR
    if _kind(plan) == "LogicalRDD":
        return plan.rdd().isCheckpointed()
    return _kind(plan) in ("LocalRelation", "InMemoryRelation", "Range")
