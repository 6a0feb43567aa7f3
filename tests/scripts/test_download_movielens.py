"""The downloader, against a server on this machine that holds tiny made-up archives."""

import runpy
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from r4tings_recommender.core.filesystem import is_connect

SCRIPT = Path(__file__).parents[2] / "scripts/download_movielens.py"
ARCHIVES = {
    "ml-latest-small": {
        "ratings.csv": b"userId,movieId,rating,timestamp\n1,7,4.0,900000001\n2,7,3.0,900000002\n",
        "movies.csv": 'movieId,title,genres\n7,"Café, Le (2001)",Drama|War\n'.encode(),
        "README.txt": b"terms",
    },
    "ml-1m": {
        "ratings.dat": b"1::7::4::900000001\n2::7::3::900000002\n",
        "movies.dat": "7::Café, Le (2001)::Drama|War\n8::Other (1999)::War\n".encode("latin-1"),
        "README": b"terms",
    },
    "ml-100k": {
        "u.data": b"1\t7\t4\t900000001\n2\t7\t3\t900000002\n",
        "u.item": "7|Café, Le (2001)|01-Jan-2001||0|1\n8|Other|01-Jan-1999||1|0\n".encode(
            "latin-1"
        ),
        "README": b"terms",
    },
    "unrelated": {"notes.txt": b"nothing"},
}


@pytest.fixture
def download(spark, tmp_path, monkeypatch):
    if is_connect(spark):
        pytest.skip("the script writes local files through a classic session")
    served = tmp_path / "served"
    served.mkdir()
    (served / "cut-short.zip").write_bytes(b"PK\x03\x04")
    for name, files in ARCHIVES.items():
        with zipfile.ZipFile(served / f"{name}.zip", "w") as archive:
            for file, content in files.items():
                archive.writestr(f"{name}/{file}", content)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    main = runpy.run_path(str(SCRIPT))["main"]
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield lambda name: main([name, str(tmp_path / "out"), "--base-url", url])
        server.shutdown()


@pytest.mark.parametrize("name", ["ml-latest-small", "ml-1m", "ml-100k"])
def test_converts_each_layout_and_keeps_it(download, tmp_path, capsys, name):
    assert download(name) == 0
    assert download(name) == 1
    assert "already exists" in capsys.readouterr().err
    assert pq.read_table(tmp_path / "out/ratings.parquet").to_pydict() == {
        "user": [1, 2],
        "item": [7, 7],
        "rating": [4.0, 3.0],
        "timestamp": [900000001, 900000002],
    }
    items = pq.read_table(tmp_path / "out/items.parquet").to_pylist()
    assert {"item": 7, "title": "Café, Le (2001)"} in items
    assert (tmp_path / "out/README.txt").read_text() == "terms"


@pytest.mark.parametrize(
    ("name", "cause"), [("absent", "404"), ("cut-short", "not a zip"), ("unrelated", "not hold")]
)
def test_a_failed_download_leaves_nothing(download, tmp_path, capsys, name, cause):
    assert download(name) == 1
    assert cause in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "out").exists()
