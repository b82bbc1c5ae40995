import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import validtree as vt
from validtree.runtime import jit, memory, progress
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


def test_an_install_with_no_writable_cache():
    script = """
import tempfile
def refuse(*args, **kwargs): raise PermissionError
tempfile.TemporaryFile = refuse  # how Numba tries a cache folder
import validtree as vt
from validtree.tree.traversal import _sum_up
print(vt.Tree([2, 2, 2]).size, _sum_up.stats.cache_path)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "[1 1 2] None\n"


def test_the_cache_key_covers_helpers_in_other_files(monkeypatch):
    fingerprint, source = jit._fingerprint.__wrapped__, jit._source
    before = fingerprint("validtree.neighbors.brute.top_k")
    edited = {
        "validtree.data.metrics.kernels": (b"edited", source("validtree.data.metrics.kernels")[1])
    }
    monkeypatch.setattr(jit, "_source", lambda name: edited.get(name) or source(name))
    assert fingerprint("validtree.neighbors.brute.top_k") != before


def test_compiling_deletes_only_the_stale_cache_files_of_its_module(tmp_path):
    def run(fingerprint, checked="0"):
        script = f"""
from validtree.runtime import jit
jit._fingerprint = lambda module: {fingerprint!r}
import numpy as np
from validtree.tree.traversal import max_up
max_up(np.array([0]), np.zeros(1))
"""
        settings = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_BOUNDSCHECK": checked}
        subprocess.run([sys.executable, "-c", script], env=os.environ | settings, check=True)
        return sorted(tmp_path.rglob("*.nbi"))

    [first] = run("older")
    other = first.with_name("other_" + first.name)
    other.touch()
    run("newer", checked="1")
    kept = run("newer")
    assert kept[0] == other
    assert ["newer" in path.name for path in kept[1:]] == [True, True]
    assert len(list(tmp_path.rglob("*.nbc"))) == 2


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
    monkeypatch.setattr(progress, "_DELAY_SECONDS", -1)
    for wanted in True, None:
        with job(progress=wanted):
            run_all(abs, range(3), "Counting")
        output = capsys.readouterr()
        assert ("Counting" in output.err, output.out) == (bool(wanted), "")


def test_a_container_limit_refuses_a_job(monkeypatch, tmp_path):
    (tmp_path / "memory.max").write_text(f"{2**30}\n")
    monkeypatch.setattr(memory, "_CONTAINER_LIMITS", [tmp_path / "memory.max"])
    with pytest.raises(vt.TooLargeError, match=r"needs 1\.5 GiB.*sample"):
        vt.Points(np.zeros((20_000, 1))).condensed()
