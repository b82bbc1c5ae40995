import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest

import validtree as vt
from validtree.runtime.parallel import job, run_all, thread_count


def cluster(seed):
    return vt.finest(np.random.default_rng(seed).random((1200, 2 + 20 * (seed % 2))), n_jobs=2)


def test_calls_from_several_threads():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(cluster, range(6))) == list(map(cluster, range(6)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_calls_after_a_fork():
    expected = list(map(cluster, range(2)))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(cluster, range(2)).get(timeout=120) == expected


@pytest.mark.parametrize("warm_up", ["", "cluster()"], ids=["first use", "used before"])
def test_calls_from_a_thread_that_outlives_the_main_one(warm_up):
    script = f"""
import threading
import numpy as np
import validtree as vt

def cluster():
    return vt.Points(np.arange(3000.0)[:, None]).condensed().max()

def late():
    threading.main_thread().join()
    print(cluster(), vt.finest(np.array([[0.0], [1], [4], [10]])).n_items)

{warm_up}
threading.Thread(target=late).start()
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("2999.0 4\n", "")


def test_the_default_thread_count_is_joblibs():
    script = "from validtree.runtime.parallel import thread_count; print(thread_count())"
    limited = os.environ | {"LOKY_MAX_CPU_COUNT": "1"}
    assert subprocess.check_output([sys.executable, "-c", script], env=limited).strip() == b"1"


@pytest.mark.parametrize("failure", [KeyboardInterrupt, ZeroDivisionError])
def test_a_failure_starts_no_more_tasks(failure):
    started = []

    def work(task):
        started.append(task)
        raise failure

    with job(3), pytest.raises(failure):
        run_all(work, range(1000))
    assert len(started) <= 3


def test_jobs_nest_and_tasks_stay_on_their_thread():
    with job(3), job(None):
        assert thread_count() == 3
        assert run_all(lambda task: (task, thread_count()), range(4)) == [(k, 1) for k in range(4)]


def test_progress_goes_to_standard_error(monkeypatch, capsys):
    monkeypatch.setattr("time.monotonic", count(step=10).__next__)  # every task is slow
    for wanted in True, None:
        with job(progress=wanted):
            run_all(abs, range(3), "Counting")
        output = capsys.readouterr()
        assert ("Counting" in output.err, output.out) == (bool(wanted), "")
