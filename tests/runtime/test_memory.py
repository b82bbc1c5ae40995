import numpy as np
import pytest

import validtree as vt
from validtree.runtime.memory import available_memory

MIB = 2**20
UNLIMITED_V1 = 9223372036854771712

SYSTEMS = {
    "SLURM, version 2": {
        "proc/self/cgroup": "0::/slurm/job_7/step_0/task_0",
        "sys/fs/cgroup/slurm/job_7/step_0/task_0/memory.max": "max",
        "sys/fs/cgroup/slurm/job_7/step_0/memory.max": 90 * MIB,
        "sys/fs/cgroup/slurm/job_7/step_0/memory.stat": f"anon {10 * MIB}",
        "sys/fs/cgroup/slurm/job_7/memory.max": 100 * MIB,
        "sys/fs/cgroup/slurm/job_7/memory.stat": f"anon {39 * MIB}\nfile {50 * MIB}\nshmem {MIB}",
        "sys/fs/cgroup/slurm/job_8/memory.max": MIB,
    },
    "SLURM, version 1": {
        "proc/self/cgroup": "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7/step_0\n0::/",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": UNLIMITED_V1,
        "sys/fs/cgroup/memory/other/memory.limit_in_bytes": MIB,
        "sys/fs/cgroup/memory/slurm/job_7/step_0/memory.limit_in_bytes": UNLIMITED_V1,
        "sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes": 100 * MIB,
        "sys/fs/cgroup/memory/slurm/job_7/memory.stat": f"rss 0\ntotal_rss {40 * MIB}",
    },
    "container, version 2": {"proc/self/cgroup": "0::/", "sys/fs/cgroup/memory.max": 60 * MIB},
    "container, version 1": {
        "proc/self/cgroup": "4:memory:/docker/3f2a",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": 60 * MIB,
    },
}


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_tightest_enclosing_limit_counts(system, tmp_path):
    for name, content in SYSTEMS[system].items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert available_memory(tmp_path) == 60 * MIB


def test_a_system_without_control_groups(tmp_path):
    assert available_memory(tmp_path) > 100 * MIB


def test_a_job_that_cannot_fit_is_refused():
    with pytest.raises(vt.TooLargeError, match=r"needs 14,901\.2 GiB.*sample"):
        vt.Points(np.zeros((2_000_000, 1))).condensed()
