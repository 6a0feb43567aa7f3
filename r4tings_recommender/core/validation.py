"""Which columns of a user's DataFrame hold the ratings, and what to say about their faults."""

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType

from r4tings_recommender.core.columns import col, event_time, find, require, require_number
from r4tings_recommender.core.errors import InputError, KindError
from r4tings_recommender.core.ids import id_column
from r4tings_recommender.core.intake import Rows, gather
from r4tings_recommender.core.log import log
from r4tings_recommender.core.shared_params import ReadsRatings
from r4tings_recommender.kernels.packing import Fault, Survey

_LARGEST_RATING = 1e30


class Reading:
    """Checks the columns at once. The rows are checked as they are read."""

    def __init__(
        self,
        frame: DataFrame,
        stage: ReadsRatings,
        *,
        fitted: tuple[pa.DataType | None, pa.DataType | None] = (None, None),
        keep_unrated: bool = False,
        ratings_optional: bool = False,
    ) -> None:
        self.frame, self.keep_unrated = frame, keep_unrated
        self.duplicates, self.strict = stage.getDuplicates(), stage.getHandleInvalid() == "error"
        self.columns: dict[str, str | Column] = {
            "user": id_column(frame, stage.getUserCol(), "userCol", fitted[0]),
            "item": id_column(frame, stage.getItemCol(), "itemCol", fitted[1]),
        }
        if self.columns["user"] == self.columns["item"]:
            raise InputError(f"userCol and itemCol both name the column {stage.getUserCol()!r}.")
        if rating := stage.getRatingCol():
            if ratings_optional and not find(frame, rating):
                self.columns["rating"], self.keep_unrated = F.lit(None).cast("double"), True
                self.duplicates = "mean"
            else:
                param = "ratingCol (None takes each row as 1)"
                require_number(frame, rating, param)
                self.columns["rating"] = require(frame, rating, param).name
        if self.duplicates == "latest":
            # A row with no time is the oldest.
            time = F.coalesce(event_time(frame, stage.getTimestampCol()), F.lit(-(2**63)))
            self.columns["time"] = time

    def hold_out(self, name: str) -> None:
        kind = require(self.frame, name, "validationIndicatorCol").dataType
        if not isinstance(kind, BooleanType):
            raise KindError(
                f"Column {name!r} (validationIndicatorCol) holds {kind.simpleString()}. "
                "It must be boolean, and true on the validation rows."
            )
        self.columns["held"] = F.coalesce(col(name), F.lit(False))

    def rows(self, execution: str) -> Rows:
        return gather(self.frame, self.columns, execution)

    def report_invalid(self, invalid: Fault) -> None:
        if not invalid.count:
            return
        what = f"{invalid.count:,} rows have a null id or a null, NaN or infinite rating"
        if self.strict:
            raise InputError(
                f"{what}, such as {self._shown(invalid)}. "
                'Mend them, or set handleInvalid="skip" to leave them out.'
            )
        log.warning("%s, and were skipped.", what)

    def report(self, survey: Survey) -> Survey:
        self.report_invalid(survey.invalid)
        if not survey.usable:
            raise InputError(
                "The input has no usable rows: it is empty, or all were skipped. "
                "Check its path and any filters before this stage."
            )
        if (largest := max(-survey.least, survey.most)) > _LARGEST_RATING:
            raise InputError(
                f"A rating of size {largest:g} is over the limit of {_LARGEST_RATING:g}."
            )
        return survey

    def report_repeats(self, repeats: Fault) -> None:
        what = f"{repeats.count:,} rows are duplicates of an earlier (user, item) pair"
        if self.duplicates == "error":
            raise InputError(
                f"{what}, such as {self._shown(repeats)}. "
                "Set duplicates to mean, sum or latest to merge them."
            )
        log.warning('%s, and were merged by duplicates="%s".', what, self.duplicates)

    def _shown(self, fault: Fault) -> str:
        named = {alias: name for alias, name in self.columns.items() if isinstance(name, str)}
        row = fault.example or {}
        return ", ".join(f"{name}={row[alias]!r}" for alias, name in named.items() if alias in row)
