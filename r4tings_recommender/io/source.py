"""Find a user's files, look at how they begin, and read them as records of text."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import islice
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from r4tings_recommender.core import compat
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.filesystem import Location, locate
from r4tings_recommender.core.log import log

SAMPLE_BYTES = 1 << 17
GZIP = b"\x1f\x8b"
BATCH_ROWS = 50_000


def is_table(spark: SparkSession, name: str) -> bool:
    return bool(re.fullmatch(r"\w+(\.\w+){0,2}", name)) and spark.catalog.tableExists(name)


@dataclass(frozen=True)
class Source:
    """A file or a folder of like files, with the first bytes of one of them, unpacked."""

    location: Location
    head: bytes
    splittable: bool  # False for gzip under another name, which Spark would not unpack.

    def decode(self, encoding: str | None) -> tuple[str, str]:
        """The whole lines of the head as text, and their encoding."""
        import chardet

        head, partial = self.head, len(self.head) == SAMPLE_BYTES
        if partial and (end := head.rfind(b"\n")) > 0:
            head = head[: end - end % 4 if b"\0" in head else end]
        if encoding is None:
            era = chardet.EncodingEra.MODERN_WEB  # What exports use: no DOS or mainframe pages.
            encoding = chardet.detect(head, encoding_era=era)["encoding"]
            if encoding is None:
                raise InputError("it is neither parquet nor text. If it is text, set `encoding`.")
            encoding = "utf-8" if encoding == "ascii" else encoding  # Accents may come later.
            if not encoding.lower().startswith("utf"):
                message = "%s is not Unicode and is taken for %s. If it is not, set `encoding`."
                log.warning(message, self.location, encoding)
        try:
            text = codecs.getincrementaldecoder(encoding)().decode(head, final=not partial)
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{error}. Set `encoding` to the file's own.") from None
        text = text[: max(text.rfind("\n"), text.rfind("\r"))] if partial else text
        return text.lstrip("\ufeff"), codecs.lookup(encoding).name.removesuffix("-sig")

    def lines(self) -> DataFrame:
        """A column `line` from UTF-8 files, which Spark reads in parallel."""
        lines = self.location.spark.read.text(self.location.pattern)
        return lines.select(F.col("value").alias("line"))

    def records(self, encoding: str, pattern: str) -> DataFrame:
        """A column `line` of the matches of `pattern`. Each file is decoded whole, by one task."""

        def split(batches: Iterator[Any]) -> Iterator[Any]:
            for content in (cell.as_py() for batch in batches for cell in batch.column(0)):
                data = gzip.decompress(content) if content.startswith(GZIP) else content
                # A byte that does not decode becomes a lone surrogate, and so invalid UTF-8,
                # which the checks then report as they do for `lines`.
                text = data.decode(encoding, "surrogateescape").lstrip("\ufeff")
                found = (m[0].encode(errors="surrogatepass") for m in re.finditer(pattern, text))
                while rows := list(islice(found, BATCH_ROWS)):
                    yield pa.record_batch([pa.array(rows, pa.binary())], ["line"])

        files = _binary_files(self.location).select("content")
        lines = compat.map_batches(
            files, split, compat.spark_schema(pa.schema({"line": pa.binary()}))
        )
        return lines.select(F.col("line").cast("string"))


def open_source(location: Location) -> Source:
    if (location / "_delta_log").exists():
        raise InputError("it is a Delta table. Pass its name in the catalogue, not its folder.")
    for uri in sorted(_binary_files(location).inputFiles()):
        # Enough for a whole sample even where gzip saved nothing.
        raw = locate(location.spark, unquote(uri)).head(2 * SAMPLE_BYTES)
        packed = raw.startswith(GZIP)
        try:
            head = gzip.GzipFile(fileobj=BytesIO(raw)).read(SAMPLE_BYTES) if packed else raw
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"its gzip data is damaged: {error}.") from None
        if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise InputError("it is a zip archive or a workbook. Unpack it, or save it as CSV.")
        if head:
            return Source(location, head[:SAMPLE_BYTES], packed == uri.endswith(".gz"))
    raise InputError("it is empty. (Spark passes over files whose names begin with _ or a dot.)")


def _binary_files(location: Location) -> DataFrame:
    reader = location.spark.read.format("binaryFile").option("recursiveFileLookup", True)
    return reader.load(location.pattern)
