"""The errors that this package raises on purpose."""


class InputError(ValueError):
    """The caller's data, path or request cannot be used. The message names the cause."""


class KindError(InputError, TypeError):
    """A value or a column is of the wrong type."""


LOST_BLOCKS = (
    "Blocks of ratings were lost with their executors. To outlive that, set a checkpoint "
    "directory (sparkContext.setCheckpointDir, or --checkpoint-dir) and run the job again."
)


def has_lost_blocks(error: Exception) -> bool:
    return "Checkpoint block" in str(error)
