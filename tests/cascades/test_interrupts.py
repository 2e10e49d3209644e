import subprocess
import sys
import textwrap

import pytest

SCRIPT = """
    import signal, time
    import numpy as np
    from helpers import cascades

    study = cascades.synthetic.make_study(10_000, n_others=0)
    seen = cascades.exposures_from_messages(study.messages, study.steps)
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for call in (cascades.detect_influence, cascades.InfluenceBlocks().fit):
        call(seen)
        start = time.perf_counter()
        call(seen)
        for wait in np.linspace(0.02, 0.6, 10) * (time.perf_counter() - start):
            try:
                signal.setitimer(signal.ITIMER_REAL, wait)
                call(seen)
                time.sleep(wait + 1)
            except BaseException as error:
                print(repr(error))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no interval timer")
def test_an_interrupt_during_a_kernel_neither_crashes_python_nor_changes_its_name():
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(SCRIPT)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "KeyboardInterrupt" in done.stdout
    assert "CPUDispatcher" not in done.stdout
