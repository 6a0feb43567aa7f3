"""Messages in the command line's own words."""

import re
from dataclasses import fields

from r4tings_recommender.cli.reading import Reading
from r4tings_recommender.core.errors import LOST_BLOCKS, InputError, has_lost_blocks

OPTIONS = {
    name: "--" + re.sub("[A-Z]", r"-\g<0>", name).lower()
    for name in [*(field.name for field in fields(Reading)), "overwrite", "titleCol"]
} | {"format": "--input-format", "users": "--user"}
# The last such line of a Java or Python trace is its root cause.
CAUSE = re.compile(r"^(?:Caused by: |: )?(?:[\w$]+\.)*(\w*(?:Error|Exception): .+)", re.MULTILINE)


def with_options(message: str) -> str:
    """The library names its keywords in backticks: `userCol` becomes --user-col."""
    return re.sub(r"`(\w+)`", lambda found: OPTIONS.get(found[1], found[0]), message)


def describe(error: Exception) -> str:
    if isinstance(error, InputError):
        return with_options(str(error))
    if has_lost_blocks(error):
        return LOST_BLOCKS
    text = f"{type(error).__name__}: {error}"
    if "OutOfMemoryError" in text:
        return "Spark ran out of memory. Raise --driver-memory, or the executors' memory."
    cause = (CAUSE.findall(text) or text.splitlines())[-1]
    return f"{cause} (--debug shows the whole trace)"
