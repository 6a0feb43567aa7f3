"""Which paths a result may be written to, and how it takes an earlier one's place."""

import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from pyspark.sql import SparkSession

from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.filesystem import Location, is_connect, locate
from r4tings_recommender.io.source import is_table

PathLike = str | os.PathLike[str]
RESULT_FILE = re.compile(r"part-\d+.*\.parquet|_SUCCESS|_(started|committed)_\d+|\..*\.crc")


def _resolve(spark: SparkSession, path: PathLike) -> tuple[Location, Path | None]:
    """The one spelling of a path, and the file itself if it is on this machine."""
    if is_connect(spark):
        raise InputError("Spark Connect cannot rename files: write with DataFrame.write instead.")
    location = locate(spark, path)
    qualified = location.hadoop_fs.makeQualified(location.hadoop_path)
    if qualified.toUri().getScheme() != "file":
        return locate(spark, qualified.toString()), None
    local = Path(os.path.realpath(qualified.toUri().getPath()))
    return locate(spark, f"file:{local}"), local


def _parts(spark: SparkSession, source: PathLike) -> list[PathLike]:
    """An input, and the files elsewhere that reading it opens."""
    location, local = _resolve(spark, source)
    if not location.exists() and is_table(spark, os.fspath(source)):
        files = spark.table(os.fspath(source)).inputFiles()
        return list({unquote(file).rsplit("/", 1)[0] for file in files})
    links = [p for p in local.rglob("*") if p.is_symlink()] if local and local.is_dir() else []
    return [source, *links]


def _holds(outer: tuple[Location, Path | None], inner: tuple[Location, Path | None]) -> bool:
    if f"{inner[0]}/".startswith(f"{outer[0]}".rstrip("/") + "/"):
        return True
    folder, file = outer[1], inner[1]
    if not (folder and file and folder.exists()):
        return False
    # Hard links, second mounts and file systems that ignore case all give one file two names.
    return any(p.exists() and p.samefile(folder) for p in [file, *file.parents])


def refuse_inputs(spark: SparkSession, path: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """Refuse an output that is one of `inputs`, holds one, or lies inside one."""
    target = _resolve(spark, path)
    for source in filter(None, inputs):
        for part in (_resolve(spark, part) for part in _parts(spark, source)):
            holds, inside = _holds(target, part), _holds(part, target)
            if holds or inside:
                relation = "is" if holds and inside else "holds" if holds else "lies inside"
                raise InputError(
                    f"The output {path} {relation} the input {source}. Choose another path."
                )


def check_output(
    spark: SparkSession, path: PathLike, *, overwrite: bool, inputs: Iterable[PathLike | None] = ()
) -> None:
    """Refuse a path that a result must not be written to. Call this before the work starts."""
    refuse_inputs(spark, path, inputs)
    target, local = _resolve(spark, path)
    if local:
        folder = next(parent for parent in [*local.parents, local] if os.path.exists(parent))
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"Cannot write {path}: {folder} is not a folder open to writing.")
        if local.exists() and not (local.is_file() or local.is_dir()):
            raise InputError(f"{path} is neither a file nor a folder, so it is left alone.")
    if not target.exists():
        return
    if target.hadoop_fs.isDirectory(target.hadoop_path):
        foreign = sorted(name for name in target.names() if not RESULT_FILE.fullmatch(name))
        if foreign:
            raise InputError(
                f"{path} is a folder that holds {foreign[0]!r}, which is no part of an earlier "
                "result, so it is left alone. Choose another path."
            )
    if not overwrite:
        raise InputError(f"{path} already exists. To replace it, set `overwrite`.")


@contextmanager
def replacing(spark: SparkSession, path: PathLike, overwrite: bool) -> Iterator[Location]:
    """Gives a path beside `path` to write to, which takes its place once the block succeeds."""
    check_output(spark, path, overwrite=overwrite)
    target, local = _resolve(spark, path)
    folder, name = target.path.rsplit("/", 1)
    staging = locate(spark, f"{folder}/.r4tings-{uuid.uuid4().hex[:12]}")
    new, old = staging / "new", staging / "old"
    try:
        yield new
        check_output(spark, path, overwrite=overwrite)  # The work may have taken hours.
        staged = _resolve(spark, new.path)[1]
        one_step = local and staged and staged.is_file() and local.is_file()
        if target.exists() and not one_step:
            target.rename(old)
        if local and staged:
            # Hadoop would bring a checksum file along, and refuse the result once it is edited.
            local.with_name(f".{name}.crc").unlink(missing_ok=True)
            os.replace(staged, local)
        else:
            new.rename(target)
    except BaseException:
        if old.exists() and not target.exists():
            old.rename(target)
        staging.delete()
        raise
    staging.delete()
