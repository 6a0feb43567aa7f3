"""Save and load stages. docs/model-format.md describes the layout.

A save writes a new `data-*` folder, then commits by adding one file to `metadata`, and only then
removes what that replaces. So at every moment the path holds one whole stage.
"""

import json
import os
import re
import time
import uuid
from importlib import import_module
from typing import Any

from pyspark.ml.util import MLReadable, MLReader, MLWritable, MLWriter
from pyspark.sql import SparkSession
from typing_extensions import Self

from r4tings_recommender import __version__
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.filesystem import Location, locate
from r4tings_recommender.core.params import Configurable

FORMAT_VERSION = 1
PACKAGE = "r4tings_recommender"
DATA_FOLDER = re.compile(r"data-[0-9a-f]{16}")


class Saveable(Configurable, MLWritable, MLReadable):
    """A stage that saves its Params, and whatever `_save_state` adds."""

    def write(self) -> MLWriter:
        return StageWriter(self)

    @classmethod
    def read(cls) -> MLReader[Self]:
        return StageReader(cls)

    def _save_state(self, folder: Location) -> dict[str, Any]:
        """Write any tables under `folder`, and return what goes into the metadata."""
        return {}

    def _load_state(self, folder: Location, state: dict[str, Any]) -> None:
        """Undo `_save_state`. Nothing may be read from `folder` after this returns."""


def read_metadata(root: Location) -> dict[str, Any] | None:
    """The newest metadata under `root`; None where it holds no saved Spark ML stage."""
    lines = (root / "metadata").lines()
    try:
        records = [json.loads(line) for line in lines]
        saved = [record for record in records if record["class"] and record["uid"]]
    except (ValueError, KeyError, TypeError):
        return None
    return max(saved, key=lambda record: record.get("generation", 0), default=None)


def check_target(root: Location, overwrite: bool) -> dict[str, Any] | None:
    """Refuse a path that a save must not touch. Returns the metadata of the stage that is there."""
    old = read_metadata(root)
    if old and not overwrite:
        raise InputError(
            f"{root} already holds a saved {old['class'].rsplit('.', 1)[-1]}. "
            "To replace it, use write().overwrite().save(path), or --overwrite."
        )
    # What a killed first save leaves behind does not stand in the way.
    foreign = [name for name in root.names() if not DATA_FOLDER.fullmatch(name)]
    if foreign == ["metadata"] and all(name[0] == "_" for name in (root / "metadata").names()):
        foreign = []
    if foreign and not old:
        raise InputError(f"{root} exists and holds no saved model, so it is left alone.")
    return old


class StageWriter(MLWriter):
    def __init__(self, stage: Saveable) -> None:
        super().__init__()
        self.stage = stage

    def save(self, path: str | os.PathLike[str]) -> None:
        root = locate(self.sparkSession, path)
        old = check_target(root, self.shouldOverwrite)
        # Spark's own stages keep their state in `data` and `stages`. Other files are the user's.
        stale = [
            root / name
            for name in root.names()
            if DATA_FOLDER.fullmatch(name) or name in ("data", "stages")
        ]
        stale = [root / "metadata" / name for name in (root / "metadata").names()] + stale
        data = f"data-{uuid.uuid4().hex[:16]}"
        generation = old.get("generation", 0) + 1 if old else 1
        try:
            record = self._record(root / data) | {"data": data, "generation": generation}
            (root / "metadata").add_text(f"part-{generation:05}.txt", json.dumps(record) + "\n")
        except BaseException:
            if (read_metadata(root) or {}).get("data") != data:
                (root / data).delete()
            raise
        for location in stale:
            location.delete()

    def saveImpl(self, path: str) -> None:
        self.save(path)

    def _record(self, data: Location) -> dict[str, Any]:
        stage, values, nested = self.stage, {}, []
        for param, value in stage._paramMap.items():
            if isinstance(value, Saveable):
                value.write().session(self.sparkSession).save(str(data / param.name))
                nested.append(param.name)
            else:
                values[param.name] = value
        module = type(stage).__module__
        return {
            "class": f"{PACKAGE if module.startswith(PACKAGE) else module}.{type(stage).__name__}",
            "formatVersion": FORMAT_VERSION,
            "packageVersion": __version__,
            "sparkVersion": self.sparkSession.version,
            "timestamp": round(time.time() * 1000),
            "uid": stage.uid,
            "paramMap": values,
            "defaultParamMap": {p.name: value for p, value in stage._defaultParamMap.items()},
            "modelParams": nested,
            "state": stage._save_state(data),
        }


def saved_metadata(root: Location) -> dict[str, Any]:
    """The metadata of the stage at `root`, which must be one that this version can open."""
    record = read_metadata(root)
    if record is None:
        raise InputError(f"There is no saved model at {root}.")
    if "formatVersion" not in record:
        raise InputError(f"{root} holds a {record['class']}: open it with that class's load.")
    if record["formatVersion"] > FORMAT_VERSION:
        raise InputError(
            f"{root} is in format version {record['formatVersion']}, and this release reads up "
            f"to {FORMAT_VERSION}. Upgrade {PACKAGE} to {record['packageVersion']} or later."
        )
    return record


def load_stage(spark: SparkSession, path: str | os.PathLike[str], expected: type) -> Any:
    """Open the stage at `path`, which must be an `expected` or a subclass of it."""
    root = locate(spark, path)
    record = saved_metadata(root)
    name = record["class"].rsplit(".", 1)[-1]
    # A saved file never chooses a module to import.
    found = expected if name == expected.__name__ else getattr(import_module(PACKAGE), name, None)
    if not (isinstance(found, type) and issubclass(found, expected)):
        raise InputError(f"{root} holds a {name}, not a {expected.__name__}.")
    stage: Any = found()
    stage._resetUid(record["uid"])
    for param, value in record["defaultParamMap"].items():
        stage._defaultParamMap[stage.getParam(param)] = value
    data = root / record["data"]
    nested = {p: load_stage(spark, str(data / p), Saveable) for p in record["modelParams"]}
    stage._set(**record["paramMap"], **nested)
    stage._load_state(data, record["state"])
    return stage


class StageReader(MLReader[Any]):
    def __init__(self, expected: type) -> None:
        super().__init__()
        self.expected = expected

    def load(self, path: str | os.PathLike[str]) -> Any:
        return load_stage(self.sparkSession, path, self.expected)
