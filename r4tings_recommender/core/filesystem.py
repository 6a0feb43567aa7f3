"""Paths on whatever file system Spark uses: local, HDFS or an object store."""

import os
import re
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from r4tings_recommender.core.errors import InputError


def is_connect(spark: SparkSession) -> bool:
    return "connect" in type(spark).__module__


class Location:
    """A file or folder. Spark Connect has no file system calls: see `RemoteLocation`."""

    def __init__(self, spark: SparkSession, path: str | os.PathLike[str]) -> None:
        self.spark, self.path = spark, os.fspath(path)
        if not self.path:
            raise InputError("The path is empty.")

    def __str__(self) -> str:
        return self.path

    def __truediv__(self, name: str) -> "Location":
        return type(self)(self.spark, f"{self.path.rstrip('/')}/{name}")

    @property
    def pattern(self) -> str:
        """The path as Spark's readers need it, which take it for a glob."""
        return re.sub(r"([\[\]{}*?\\])", r"\\\1", self.path)

    @property
    def hadoop_path(self) -> Any:
        return self._jvm_path(self.path)

    @property
    def hadoop_fs(self) -> Any:
        return self.hadoop_path.getFileSystem(
            self.spark._jsparkSession.sessionState().newHadoopConf()
        )

    def _jvm_path(self, path: str) -> Any:
        return self.spark._jvm.org.apache.hadoop.fs.Path(path)  # type: ignore[union-attr]

    def exists(self) -> bool:
        return self.hadoop_fs.exists(self.hadoop_path)

    def names(self) -> list[str]:
        """What a folder holds. A file holds its own name, and a missing path nothing."""
        if not self.exists():
            return []
        return [entry.getPath().getName() for entry in self.hadoop_fs.listStatus(self.hadoop_path)]

    def head(self, size: int) -> bytes:
        """The first bytes of a file."""
        stream = self.hadoop_fs.open(self.hadoop_path)
        try:
            return bytes(stream.readNBytes(size))
        finally:
            stream.close()

    def lines(self) -> list[str]:
        """The text of a folder's small files, less those that Spark takes for hidden."""
        entries = self.hadoop_fs.listStatus(self.hadoop_path) if self.exists() else []
        paths = [entry.getPath() for entry in entries if entry.isFile()]
        files = (Location(self.spark, p.toString()) for p in paths if p.getName()[0] not in "_.")
        return [
            line.decode(errors="replace") for f in files for line in f.head(1 << 24).splitlines()
        ]

    def delete(self) -> None:
        self.hadoop_fs.delete(self.hadoop_path, True)

    def rename(self, target: "Location") -> None:
        if not self.hadoop_fs.rename(self.hadoop_path, target.hadoop_path):
            raise OSError(f"Could not rename {self} to {target}.")

    def upload(self, local_path: str) -> None:
        """Copy a file or a folder here from the driver's own disk."""
        source = self._jvm_path("file://" + os.path.abspath(local_path))
        self.hadoop_fs.copyFromLocalFile(source, self.hadoop_path)

    def add_text(self, name: str, text: str) -> None:
        """Add one file to this folder, such that it appears whole or not at all."""
        hidden = self / f"_{name}"
        stream = self.hadoop_fs.create(hidden.hadoop_path)
        try:
            stream.write(text.encode())
        finally:
            stream.close()
        hidden.rename(self / name)


class RemoteLocation(Location):
    """The calls that saving a model needs, made of DataFrame reads and writes."""

    def exists(self) -> bool:
        return bool(self.names())

    def names(self) -> list[str]:
        reader = self.spark.read.format("binaryFile").option("recursiveFileLookup", True)
        try:
            files = [row.path for row in reader.load(self.pattern).select("path").collect()]
        except AnalysisException:
            return []
        # The server alone knows the absolute path, so find this folder's name in what it lists.
        folder = (
            "/" + self.path.rstrip("/").split("://")[-1].removeprefix("file:").lstrip("./") + "/"
        )
        return sorted({file.split(folder, 1)[-1].split("/")[0] for file in files})

    def head(self, size: int) -> bytes:
        file = self.spark.read.format("binaryFile").load(self.pattern)
        return b"".join(row[0] for row in file.select(F.substring("content", 1, size)).collect())

    def lines(self) -> list[str]:
        rows = self.spark.read.text(self.pattern).head(10_000) if self.exists() else []
        return [row.value for row in rows]

    def delete(self) -> None:
        """Empty a folder. Connect cannot remove it, nor a single file."""
        if not self.path.endswith(".txt"):
            empty = self.spark.range(0).selectExpr("'' AS value", "id")
            empty.write.mode("overwrite").partitionBy("id").text(self.path)

    def add_text(self, name: str, text: str) -> None:
        line = self.spark.createDataFrame([(text.strip(),)], "value string")
        line.coalesce(1).write.mode("append").text(self.path)


def locate(spark: SparkSession, path: str | os.PathLike[str]) -> Location:
    return (RemoteLocation if is_connect(spark) else Location)(spark, path)
