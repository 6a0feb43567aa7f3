"""Params that many stages share."""

from r4tings_recommender.core.params import (
    Configurable,
    Setting,
    accessors,
    column_name,
    flag,
    number,
    one_of,
    optional,
    setting,
    whole,
)


class HasPairCols(Configurable):
    userCol: Setting[str] = setting("column of user ids", column_name, default="user")
    getUserCol, setUserCol = accessors(userCol)
    itemCol: Setting[str] = setting("column of item ids", column_name, default="item")
    getItemCol, setItemCol = accessors(itemCol)


class HasRatingCol(Configurable):
    ratingCol: Setting[str | None] = setting(
        "column of ratings or counts; None takes every row as 1",
        optional(column_name),
        default="rating",
    )
    getRatingCol, setRatingCol = accessors(ratingCol)


class HasTimestampCol(Configurable):
    timestampCol: Setting[str] = setting("column of event times", column_name, default="timestamp")
    getTimestampCol, setTimestampCol = accessors(timestampCol)


DUPLICATES_DOC = "what to make of a pair that occurs twice: mean, sum, latest or error"
duplicates_check = one_of("mean", "sum", "latest", "error")


class ReadsRatings(HasPairCols, HasRatingCol, HasTimestampCol):
    duplicates: Setting[str] = setting(DUPLICATES_DOC, duplicates_check, default="mean")
    getDuplicates, setDuplicates = accessors(duplicates)
    handleInvalid: Setting[str] = setting(
        "for a null id, or a null, NaN or infinite rating: error or skip",
        one_of("error", "skip"),
        default="error",
    )
    getHandleInvalid, setHandleInvalid = accessors(handleInvalid)
    execution: Setting[str] = setting(
        "local (threads in the driver), distributed, or auto: local where the data safely fits",
        one_of("auto", "local", "distributed"),
        default="auto",
    )
    getExecution, setExecution = accessors(execution)
    numBlocks: Setting[int | None] = setting(
        "blocks that the users are cut into; unset, it follows from the number of rows",
        whole(1, 2**16),
        default=None,
    )
    getNumBlocks, setNumBlocks = accessors(numBlocks)
    verbose: Setting[bool] = setting(
        "log the intermediate tables as user-by-item grids", flag, default=False
    )
    getVerbose, setVerbose = accessors(verbose)


class ReadsCounts(ReadsRatings):
    """For plays and clicks, where a repeated pair adds up."""

    duplicates: Setting[str] = setting(DUPLICATES_DOC, duplicates_check, default="sum")


class HasSeed(Configurable):
    seed: Setting[int] = setting("seed of all random choices", whole(0, 2**63 - 1), default=0)
    getSeed, setSeed = accessors(seed)


def factors_setting(default: int) -> Setting[int]:
    return setting("number of factors", whole(1), default=default)


class HasK(HasSeed):
    k: Setting[int] = factors_setting(20)
    getK, setK = accessors(k)


class HasRegParam(Configurable):
    regParam: Setting[float | None] = setting(
        "weight of the squared factors in the loss; unset, it is chosen from the data",
        number(0),
        default=None,
    )
    getRegParam, setRegParam = accessors(regParam)
