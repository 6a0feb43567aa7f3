"""The Spark session: the caller's, spark-submit's, or one tuned for this machine."""

import os
import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from sys import executable, prefix
from typing import Annotated, Any

import psutil
import typer
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from r4tings_recommender.core.errors import InputError

CHECKOUT_JAVA = Path(__file__).parents[2] / ".java" / "lib" / "jvm"
# Written by `r4tings warm-up`. The JVM passes over one that was made for other jars.
CLASS_ARCHIVE = Path(prefix, "share", "r4tings", "classes.jsa")
SMALL_INPUT_BYTES = 8 << 20
# On a short job, the optimising compiler and a concurrent collector cost more than they gain.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
START_NOISE = re.compile(r"\s|Using Spark's|.*(WARN|Warning)")
option = partial(typer.Option, rich_help_panel="Spark")


@dataclass
class Engine:
    master: Annotated[str | None, option(help="Spark's master; by default all local cores.")] = None
    driver_memory: Annotated[
        str | None, option(help="The JVM's heap, such as 8g; by default a quarter of the memory.")
    ] = None
    checkpoint_dir: Annotated[
        str | None, option(help="A shared folder, so that a fit outlives lost executors.")
    ] = None
    debug: Annotated[bool, option("--debug", help="Show Spark's log and stack traces.")] = False

    def start(self, inputs: Sequence[str | None], archive_to: str | None = None) -> SparkSession:
        if SparkSession.getActiveSession() is None:
            with ThreadPoolExecutor(1) as pool:
                paths = [Path(path) for path in inputs if path]
                context = pool.submit(self._context, self._settings(paths, archive_to))
                import_module("r4tings_recommender.api")
                context.result()
        spark = SparkSession.builder.getOrCreate()
        if self.checkpoint_dir:
            spark.sparkContext.setCheckpointDir(self.checkpoint_dir)
        return spark

    def _context(self, settings: dict[str, str]) -> SparkContext:
        submitted = "PYSPARK_GATEWAY_PORT" in os.environ
        if submitted and self.driver_memory:
            raise InputError("The JVM is already running: give --driver-memory to spark-submit.")
        SparkContext._ensure_initialized(gateway=None if submitted else self._launch(settings))
        conf = SparkConf()
        if self.master:
            conf.setMaster(self.master)
        if not self.debug:
            conf.setIfMissing("spark.log.level", "WARN")
        if not submitted or conf.get("spark.master", "").startswith("local"):
            os.environ.setdefault("PYSPARK_PYTHON", executable)
        return SparkContext(conf=conf)

    def _launch(self, settings: dict[str, str]) -> Any:
        if CHECKOUT_JAVA.exists():
            os.environ["JAVA_HOME"] = str(CHECKOUT_JAVA)
        conf = SparkConf(loadDefaults=False).setAll(list(settings.items()))
        # No setting silences the JVM's own warnings, and a failure reaches Python anyway.
        with tempfile.TemporaryFile("w+", errors="replace") as chatter:
            sink = 2 if self.debug else chatter
            try:
                return launch_gateway(conf, {"stdout": sink, "stderr": sink})
            except PySparkRuntimeError:
                chatter.seek(0)
                said = [line.strip() for line in chatter if not START_NOISE.match(line)]
                raise InputError(
                    f"Spark did not start: {said[0] if said else 'see above'}\n"
                    "It needs Java 17 or 21 (`make java` installs one) and valid Spark options."
                ) from None

    def _settings(self, inputs: list[Path], archive_to: str | None) -> dict[str, str]:
        master, cores = self.master or "local[*]", os.cpu_count() or 1
        heap = max(1024, psutil.virtual_memory().total >> 22)
        settings = {
            "spark.app.name": "r4tings",
            "spark.master": master,
            "spark.driver.memory": self.driver_memory or f"{heap}m",
            "spark.driver.maxResultSize": "0",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        java = [f'"-XX:ArchiveClassesAtExit={archive_to}"'] if archive_to else []
        if CLASS_ARCHIVE.exists() and not archive_to:
            java.append(f'"-XX:SharedArchiveFile={CLASS_ARCHIVE}"')
        if master.split("[")[0] == "local":
            small = all(map(_is_small, inputs))
            settings["spark.sql.shuffle.partitions"] = str(cores if small else 4 * cores)
            if small:
                java.append(QUICK_JVM)
        if java:
            settings["spark.driver.extraJavaOptions"] = " ".join(java)
        return settings


def _is_small(path: Path) -> bool:
    """False also for a table or a remote path, whose size only Spark can tell."""
    files = [path] if path.is_file() else filter(Path.is_file, path.rglob("*"))
    return path.exists() and sum(file.stat().st_size for file in files) < SMALL_INPUT_BYTES
