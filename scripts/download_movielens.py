"""Download a MovieLens data set and convert it to ratings.parquet and items.parquet.

    python scripts/download_movielens.py ml-latest-small data/ml-latest-small

The data is GroupLens's. Its terms of use are in the README that is kept beside the parquet.
"""

import argparse
import os
import shutil
import sys
import tempfile
import zipfile
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from urllib.request import urlopen

from pyspark.sql import SparkSession

from r4tings_recommender.core.errors import InputError
from r4tings_recommender.io.lists import read_items
from r4tings_recommender.io.ratings import read_ratings
from r4tings_recommender.io.results import check_output, write_result, write_text

BASE_URL = "https://files.grouplens.org/datasets/movielens"
# The ratings, titles and terms in each generation of the archives, and the text's encoding.
LAYOUTS = [
    (("ratings.csv", "movies.csv", "README.txt"), "utf-8"),
    (("ratings.dat", "movies.dat", "README.html"), "utf-8"),  # ml-10m
    (("ratings.dat", "movies.dat", "README"), "latin-1"),  # ml-1m
    (("u.data", "u.item", "README"), "latin-1"),  # ml-100k
]


def fetch(url: str, folder: Path) -> tuple[list[Path], str]:
    """The ratings, titles and terms from the archive at `url`, and their encoding."""
    download = folder / "download.zip"
    with urlopen(url, timeout=60) as response, download.open("wb") as file:
        shutil.copyfileobj(response, file)
    with zipfile.ZipFile(download) as archive:
        members = {PurePosixPath(name).name: name for name in archive.namelist()}
        for names, encoding in LAYOUTS:
            if members.keys() >= set(names):
                return [Path(archive.extract(members[name], folder)) for name in names], encoding
    raise InputError("the archive does not hold the ratings, titles and README of MovieLens.")


def convert(spark: SparkSession, url: str, output: Path, overwrite: bool) -> None:
    folder = f"file:{output.absolute()}"
    for name in ("ratings.parquet", "items.parquet", "README.txt", "README.html"):
        check_output(spark, f"{folder}/{name}", overwrite=overwrite)
    with tempfile.TemporaryDirectory() as scratch:
        (ratings, titles, terms), encoding = fetch(url, Path(scratch))
        items = read_items(spark, f"file:{titles}", encoding=encoding)
        frames = {
            "ratings.parquet": read_ratings(spark, f"file:{ratings}", idType="long"),
            "items.parquet": items.withColumn("item", items.item.cast("long")).coalesce(1),
        }
        for name, frame in frames.items():
            write_result(frame, f"{folder}/{name}", format="parquet", overwrite=overwrite)
        text = terms.read_text(encoding, errors="replace")
        write_text(spark, f"{folder}/README{terms.suffix or '.txt'}", text, overwrite=overwrite)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("name", help="ml-latest-small, ml-100k, ml-1m, ml-10m, ml-25m, ...")
    parser.add_argument("output", type=Path, nargs="?", help="a local folder (default: data/NAME)")
    parser.add_argument("--base-url", default=BASE_URL, help="where NAME.zip is (%(default)s)")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier download")
    options = parser.parse_args(arguments)
    url = f"{options.base_url.rstrip('/')}/{options.name}.zip"
    output = options.output or Path("data", options.name)

    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    spark = SparkSession.builder.getOrCreate()
    print(f"Fetching {url}", file=sys.stderr)
    try:
        convert(spark, url, output, options.overwrite)
    except (OSError, ValueError, HTTPException, zipfile.BadZipFile) as error:
        print(f"Could not convert {url}: {error}", file=sys.stderr)
        return 1
    print(f"Wrote ratings.parquet and items.parquet to {output}. Its README has the terms of use.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
