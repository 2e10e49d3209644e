import os
import signal
import subprocess
import sys
import textwrap
import threading
import time

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_info, threadpool_limits

from helpers import InputError, bayesnet, cascades, diffusion, topics
from helpers.repeat import repeat, whole_seed


def blas_threads():
    return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def run(**settings):
    def draw(size, rng):
        threads = max(pool["num_threads"] for pool in threadpool_info())
        return rng.normal(size=size).tolist(), threads, os.getpid()

    with threadpool_limits(limits=2):
        return list(zip(*repeat(draw, [2] * 6, random_state=0, **settings), strict=True))


def test_workers_give_the_same_draws_on_one_blas_thread():
    draws, threads, _ = run()
    assert len({tuple(draw) for draw in draws}) == 6
    assert set(threads) == {1}
    assert run(n_jobs=2)[:2] == [draws, threads]


def test_tasks_on_threads_keep_one_blas_thread_and_give_the_rest_back():
    both_started, first_ends = threading.Barrier(2, timeout=30), threading.Event()

    def overlap(is_first, rng):
        both_started.wait()
        if is_first:
            first_ends.set()
        else:
            first_ends.wait(30)
            time.sleep(0.1)
        return blas_threads()

    with threadpool_limits(limits=2), joblib.parallel_config(backend="threading"):
        before = blas_threads()
        assert repeat(overlap, [True, False], n_jobs=2) == [1, 1]
        assert blas_threads() == before


def test_a_worker_starts_no_workers_of_its_own():
    def inner(item, rng):
        return joblib.effective_n_jobs(2)

    assert repeat(inner, range(2), n_jobs=2) == [1, 1]
    assert repeat(inner, range(2)) == [2, 2]


def test_a_large_array_reaches_workers_writable():
    # numba would compile every kernel again for a read-only array.
    def writable(array, rng):
        return array.flags.writeable

    assert repeat(writable, [np.zeros(500_000)] * 2, n_jobs=2) == [True, True]


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_a_wrong_n_jobs_is_named(n_jobs):
    with pytest.raises(InputError, match="n_jobs"):
        repeat(max, [], n_jobs=n_jobs)


def test_a_whole_seed_is_kept_or_drawn_and_a_wrong_one_is_named():
    assert whole_seed(np.int64(7)) == 7
    first, again, other = (whole_seed(np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert first == again != other
    for wrong in (-1, 0.5, "1", 2**32):
        with pytest.raises(InputError, match="random_state"):
            whole_seed(wrong)


def long_runs():
    """A bootstrap, two cross-validations and a grid of scenarios: one from each chapter."""
    trial = bayesnet.synthetic.make_study(300, random_state=0)
    programme = cascades.synthetic.make_study(3000, n_people=30, n_days=100, random_state=0)
    seen = cascades.exposures_from_messages(programme.messages, programme.steps)
    school = diffusion.synthetic.make_study(2, random_state=0)
    network = diffusion.build_network(school.nominations, school.pupils)
    city = topics.synthetic.make_study(60, 50_000)
    return [
        bayesnet.bootstrap_arcs(
            bayesnet.StructuralEM(trial.tiers, random_state=0), trial.survey, 4
        ),
        cascades.evaluate.cross_validate(seen, [1, 2], n_folds=2),
        diffusion.compare_strategies(diffusion.DiffusionModel(), network, school.pupils),
        topics.cross_validate(topics.AreaPredictor(), city.counts, city.outcomes).summary,
    ]


def test_a_dask_cluster_gives_the_same_results():
    expected = long_runs()
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", **settings) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        *results, processes = run()
        for table, alone in zip(long_runs(), expected, strict=True):
            pd.testing.assert_frame_equal(table, alone, check_exact=True)
    assert results == run()[:2]
    assert os.getpid() not in processes


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGINT for one process")
def test_an_interrupt_stops_the_run_and_its_workers():
    script = """
        import os, signal, time
        from helpers.repeat import repeat

        def work(item, rng):
            os.write(1, b"%d\\n" % os.getpid())
            time.sleep(600)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            repeat(work, range(8), n_jobs=2)
        except KeyboardInterrupt:
            print("stopped", flush=True)
            input()  # stay alive, as a notebook's kernel does
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", textwrap.dedent(script)], **pipes) as process:
        workers = [psutil.Process(int(process.stdout.readline())) for _ in range(2)]
        process.send_signal(signal.SIGINT)
        _, alive = psutil.wait_procs(workers, timeout=30)
        for worker in alive:
            worker.kill()
        assert process.communicate("\n", timeout=30)[0] == "stopped\n"
    assert not alive
