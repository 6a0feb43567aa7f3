"""Run contestants in turns, and report each peer's time as a ratio to ours."""

import gc
import statistics
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import psutil

_SLOW_SECONDS = 15


@dataclass
class Entry:
    name: str
    run: Callable[[], Any]
    quality: Callable[[Any], str] | None = None
    ours: bool = False
    seconds: list[float] = field(default_factory=list)
    peak: int = 0
    note: str = ""


def resident() -> int:
    """Bytes held by this process, Spark's JVM and its workers."""
    total, me = 0, psutil.Process()
    for process in [me, *me.children(recursive=True)]:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def measure(entry: Entry) -> None:
    gc.collect()
    before, done = resident(), threading.Event()

    def watch() -> None:
        while not done.wait(0.2):
            entry.peak = max(entry.peak, resident() - before)

    watcher = threading.Thread(target=watch)
    watcher.start()
    start = time.perf_counter()
    try:
        result = entry.run()
    finally:
        entry.seconds.append(time.perf_counter() - start)
        done.set()
        watcher.join()
    print(f"{entry.name}: {entry.seconds[-1]:.2f} s", file=sys.stderr, flush=True)
    if entry.quality and not entry.note:
        entry.note = entry.quality(result)
    if hasattr(type(result), "unpersist"):
        result.unpersist()


@dataclass
class Track:
    repeats: int
    once_over: float
    skip: list[str]

    def race(self, title: str, entries: list[Entry]) -> None:
        """The first turn is the cold call. A quick entry has an extra turn, and the median
        leaves its first out; in a slow one, warming up is too small a part to matter."""
        entries = [e for e in entries if not any(word in e.name for word in self.skip)]
        for turn in range(1 + self.repeats):
            for entry in entries:
                last = entry.seconds[-1] if turn else 0
                if last < (self.once_over if turn < self.repeats else _SLOW_SECONDS):
                    measure(entry)
        medians = {e.name: statistics.median(e.seconds[-self.repeats :]) for e in entries}
        ours = [entry.name for entry in entries if entry.ours]
        print(f"\n## {title}\n")
        print("| | runs | first s | median s | peak MB |", *(f"/ {n} |" for n in ours), "quality |")
        print("|---" * (6 + len(ours)) + "|")
        for e in entries:
            times = f"{len(e.seconds)} | {e.seconds[0]:.2f} | {medians[e.name]:.2f}"
            ratios = (f"{medians[e.name] / medians[name]:.2f}x |" for name in ours)
            print(f"| {e.name} | {times} | {e.peak >> 20} |", *ratios, f"{e.note} |", flush=True)
