"""Run benchmarks, and store their figures for the book's performance page."""

import argparse
import inspect
import json
import os
import platform
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from types import ModuleType

import matplotlib
import pandas as pd

from benchmarks.harness import Break, Row, timed, timed_with_memory
from helpers.paths import BOOK_ROOT, CHAPTERS

# Races and calls are timed. Targets and breaks count how often a method is right.
PARTS = {name: ["races", "calls", "targets", "breaks"] for name in CHAPTERS.values()} | {
    "trials": ["races", "targets", "breaks"],
    "frame": ["races", "calls"],
    "gensim_route": ["races"],
}
MEASUREMENTS = BOOK_ROOT / "book" / "measurements"


def store(measurement: Callable[[], Iterable[Row | Break]], stem: Path) -> None:
    rows = []
    for row in measurement():
        print(row, flush=True)
        rows.append(asdict(row))
    pd.DataFrame(rows).to_csv(stem.with_suffix(".csv"), index=False, float_format="%.6g")
    describe(measurement, stem.with_suffix(".json"))


def describe(measurement: Callable[..., object], path: Path) -> None:
    about = {
        "method": inspect.getdoc(measurement),
        "machine": f"{os.cpu_count()} cores ({platform.machine()}), {platform.system()}, "
        f"Python {platform.python_version()}",
    }
    path.write_text(json.dumps(about, indent=1) + "\n", encoding="utf-8")


def time_calls(benchmark: ModuleType, stem: Path) -> None:
    matplotlib.use("Agg")
    import matplotlib.pyplot as plt

    rows = []
    for scale in (1, 10):
        for name, call in benchmark.calls(scale).items():
            if scale == 1:
                call()  # imports and compiled kernels are timed apart
            seconds, megabytes = timed_with_memory(call)
            if seconds < 0.5:  # short calls are noisy
                seconds = min(seconds, timed(call, repeats=2)[0])
            plt.close("all")
            print(f"x{scale:<3}{seconds:9.3f} s{megabytes:7.0f} MB  {name}", flush=True)
            rows.append((name, scale, seconds, round(megabytes)))
    table = pd.DataFrame(rows, columns=["call", "scale", "seconds", "megabytes"])
    table.to_csv(f"{stem}_calls.csv", index=False, float_format="%.4g")
    describe(benchmark.calls, Path(f"{stem}_calls.json"))


def run(name: str, part: str) -> None:
    if part == "calls":
        time_calls(import_module(f"benchmarks.{name}"), MEASUREMENTS / name)
    elif part == "races":
        store(import_module(f"benchmarks.{name}").compare, MEASUREMENTS / name)
    else:
        module = import_module(f"benchmarks.{name}_truth")
        store(getattr(module, part), MEASUREMENTS / f"{name}_{part}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", choices=PARTS, help="default: all but gensim")
    parser.add_argument("part", nargs="?", choices=PARTS["topics"], help="default: all")
    arguments = parser.parse_args()
    if arguments.name and arguments.part:
        run(arguments.name, arguments.part)
        return
    # A process each, so that one benchmark's memory is not charged to the next.
    for name in [arguments.name] if arguments.name else [n for n in PARTS if n != "gensim_route"]:
        for part in PARTS[name]:
            subprocess.run([sys.executable, "-m", "benchmarks", name, part], check=True)


if __name__ == "__main__":
    main()
