"""On a real cluster of worker processes, on the loopback interface."""

import os

import numpy as np
import pytest

import validtree as vt
from validtree.runtime.remote import run_remotely

distributed = pytest.importorskip("distributed")


def test_a_worker_with_another_version_and_a_closed_client_are_named():
    def set_version(version):
        import validtree

        validtree.__version__ = version

    def negate():
        results = {}
        run_remotely(client, [1, 2], lambda task: (np.negative, task), results.__setitem__)
        return results

    with distributed.Client(n_workers=1, host="127.0.0.1", dashboard_address=None) as client:
        assert negate() == {1: -1, 2: -2}
        client.run(set_version, "0.0.1")
        with pytest.raises(vt.InputError, match=r"worker at .* has validtree 0\.0\.1"):
            negate()
    with pytest.raises(vt.InputError, match="client is closed"):
        vt.finest(np.arange(12.0).reshape(6, 2), client=client)


def test_a_worker_that_dies_as_it_is_asked_its_version_changes_nothing():
    def die_when_asked():
        import validtree

        vars(validtree).pop("__version__", None)
        validtree.__getattr__ = lambda name: os._exit(1)

    results = {}
    with distributed.Client(n_workers=2, host="127.0.0.1", dashboard_address=None) as client:
        victim = next(iter(client.nthreads()))
        client.run(die_when_asked, workers=[victim])
        run_remotely(client, [1, 2], lambda task: (np.negative, task), results.__setitem__)
        assert victim not in client.nthreads()
    assert results == {1: -1, 2: -2}
