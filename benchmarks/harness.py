"""How a benchmark times a call and reports a figure."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import psutil
from threadpoolctl import threadpool_limits


@dataclass(frozen=True, kw_only=True)
class Row:
    """One measured figure, beside a peer's and a target where there are any.

    A race in seconds that also says who was more accurate goes in the page's opening table.
    """

    task: str
    measure: str
    ours: float
    peer: str | None = None
    theirs: float | None = None
    target: str | None = None
    met: bool | None = None
    accuracy: str | None = None


@dataclass(frozen=True, kw_only=True)
class Break:
    """A row of "Where each method breaks": what each method says under one trouble."""

    trouble: str
    printed: str
    recommended: str
    advice: str


def timed[Value](call: Callable[[], Value], repeats: int = 3) -> tuple[float, Value]:
    """The best wall time of some calls on one thread, and the last call's value."""
    times = []
    with threadpool_limits(limits=1):
        for _ in range(repeats):
            start = time.perf_counter()
            value = call()
            times.append(time.perf_counter() - start)
    return min(times), value


def timed_with_memory(call: Callable[[], object], children: bool = False) -> tuple[float, float]:
    """A call's seconds, and the peak resident megabytes of this process or of its children."""
    process, finished = psutil.Process(), threading.Event()

    def resident() -> int:
        total = 0
        for each in process.children(recursive=True) if children else [process]:
            with suppress(psutil.NoSuchProcess):
                total += each.memory_info().rss
        return total

    seen = [resident()]

    def watch() -> None:
        while not finished.wait(0.005):
            seen.append(resident())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        seconds, _ = timed(call, repeats=1)
    finally:
        finished.set()
        watcher.join()
    return seconds, max(*seen, resident()) / 1e6
