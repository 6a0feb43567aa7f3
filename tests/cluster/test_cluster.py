"""Separate executor processes, a package that is shipped or installed, and processes that die."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from r4tings_recommender import RecommenderModel
from scripts.generate import generate

pytestmark = pytest.mark.slow
ROOT, BIN = Path(__file__).parents[2], Path(sys.executable).parent
ENV = os.environ | {"PYSPARK_PYTHON": sys.executable, "PATH": f"{BIN}:{os.environ['PATH']}"}
BOOK = [
    "recommend",
    ROOT / "dataset/r4tings/ratings.parquet",
    "--baseline",
    "simple",
    "--set",
    "k=3",
    "--user",
    "u4",
]


def run(*command, cwd, env=ENV):
    done = subprocess.run(
        command, cwd=cwd, env=env, text=True, capture_output=True, timeout=900, check=False
    )
    assert done.returncode == 0, re.sub(r"\n\s+at .*", "", done.stdout + done.stderr[-1000:])
    return done.stdout


@pytest.mark.parametrize(
    "scenario",
    ["everything", "faults", "faults_with_checkpoints", "all_executors_lost", "cancelled"],
)
def test_on_real_executors(scenario, tmp_path):
    generate(tmp_path / "ratings.parquet", 1500, 80, 60)
    with zipfile.ZipFile(tmp_path / "package.zip", "w") as archive:
        for file in [*ROOT.glob("r4tings_recommender/**/*.py"), ROOT / "tests/contract/serving.py"]:
            archive.write(file, file.relative_to(ROOT))
        for package in ("tests", "tests/contract"):
            archive.writestr(f"{package}/__init__.py", "")
    cluster = ["--master", "local-cluster[2,1,1024]", "--conf", "spark.sql.shuffle.partitions=2"]
    cluster += ["--conf", "spark.ui.liveUpdate.period=0"]  # The job watches its own tasks.
    # An executor that was left alone would not see its new peer for a minute.
    cluster += ["--conf", "spark.storage.cachedPeersTtl=1"]
    job = [Path(__file__).with_name("job.py"), scenario, tmp_path / "ratings.parquet", tmp_path]
    env = ENV | {"XDG_CACHE_HOME": str(tmp_path.parent / "cache")}
    output = run(
        BIN / "spark-submit", *cluster, "--py-files", "package.zip", *job, cwd=tmp_path, env=env
    )
    assert "scenario passed" in output


def test_a_driver_killed_while_it_overwrites_leaves_the_old_model(spark, tmp_path):
    generate(tmp_path / "ratings.parquet", 200_000, 5000, 500)
    fit = [BIN / "r4tings", "fit", "ratings.parquet", "--algorithm", "pure-svd", "--model", "model"]
    run(*fit, "--set", "k=2", cwd=tmp_path)
    again = [*fit, "--set", "k=3", "--set", "execution=distributed", "--overwrite"]
    driver = subprocess.Popen(again, cwd=tmp_path, env=ENV, start_new_session=True)
    while len(list(tmp_path.glob("model/data-*"))) < 2 and driver.poll() is None:
        time.sleep(0.002)
    os.killpg(driver.pid, signal.SIGKILL)
    assert driver.wait() == -signal.SIGKILL
    old = RecommenderModel.load(tmp_path / "model")
    assert (old.getK(), old.recommend(topN=1).count()) == (2, old.numUsers)
    run(*again, cwd=tmp_path)
    assert len(list(tmp_path.glob("model/data-*"))) == 1


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_elsewhere_with_no_writable_cache(source, tmp_path):
    pip, target = [sys.executable, "-m", "pip"], tmp_path / "site"
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", ROOT, cwd=tmp_path)
        (package,) = tmp_path.glob("*.whl")
    run(*pip, "install", "--no-deps", "--no-compile", "--target", target, package, cwd=tmp_path)
    # A file where a cache folder would go stops even root, whom permissions do not.
    for folder in list(target.glob("r4tings_recommender/**/__init__.py")):
        shutil.rmtree(folder.with_name("__pycache__"), ignore_errors=True)
        folder.with_name("__pycache__").touch()
    env = ENV | {"PYTHONPATH": str(target), "XDG_CACHE_HOME": os.devnull}
    found = run(
        sys.executable, "-c", "import r4tings_recommender as r; print(r)", cwd=tmp_path, env=env
    )
    assert str(target) in found
    assert "4.2518412" in run(target / "bin/r4tings", *BOOK, cwd=tmp_path, env=env)
