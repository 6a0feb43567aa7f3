import subprocess
import sys


def test_the_workbook_example_prints_its_list_and_no_noise(book):
    options = ["--baseline", "simple", "--set", "k=3", "--user", "u4"]
    command = [sys.executable, "-m", "r4tings_recommender", "recommend", book, *options]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert [line.split()[1:3] for line in done.stdout.splitlines()] == [
        ["item", "score"],
        ["i5", "4.2518412"],
        ["i7", "4.2344147"],
        ["i3", "2.6591122"],
        ["i10", "1.9963219"],
    ]
    assert [line.split()[0] for line in done.stderr.splitlines()] == ["Read"]
