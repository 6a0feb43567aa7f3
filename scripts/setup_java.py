"""Install a Java runtime into a folder, unless this machine has one that Spark runs on."""

import argparse
import asyncio
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SUITABLE = ("17", "21")


def is_suitable(java: str | Path) -> bool:
    try:
        answer = subprocess.run([java, "-version"], capture_output=True, text=True, check=False)
    except OSError:
        return False
    version = re.search(r'version "(\d+)', answer.stderr)
    return version is not None and version[1] in SUITABLE


async def install(folder: Path) -> None:
    # The installer is needed once, so it stays out of the project's environment.
    with tempfile.TemporaryDirectory() as tools:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "--target", tools, "py-rattler"], check=True)
        sys.path.insert(0, tools)
        import rattler

        records = await rattler.solve(
            ["conda-forge"],
            ["openjdk=17"],  # Spark 3.5's Arrow fails on 21.
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, folder, show_progress=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    # Spark takes JAVA_HOME over the path.
    home = os.environ.get("JAVA_HOME")
    found = Path(home, "bin", "java") if home else "java"
    if not (is_suitable(folder / "lib/jvm/bin/java") or is_suitable(found)):
        print(f"No Java {' or '.join(SUITABLE)} found: installing one in {folder}", file=sys.stderr)
        asyncio.run(install(folder))


if __name__ == "__main__":
    main()
