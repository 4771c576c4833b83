"""Every fault of every sample turns the right cells red on a real host: the cheapest on which it can occur."""

import pytest
from benchmarks.faults import hosts_for, misses

from hostgate.api.registry import HOSTS
from hostgate_corpus.samples import faults, sample_names

WAITS_FOR_A_DEADLINE = ("21-", "30-first-", "30-wrong-")


def runs():
    for sample in sample_names():
        for name in faults(sample):
            host = hosts_for(sample, name)[0]
            slow = HOSTS[host].turn_seconds > 6 or name.startswith(WAITS_FOR_A_DEADLINE)
            yield pytest.param(sample, name, host, id=name, marks=[pytest.mark.slow] * slow)


@pytest.mark.host
@pytest.mark.parametrize(("sample", "name", "host"), list(runs()))
def test_the_gate_catches(sample, name, host):
    assert misses(sample, name, host) == []
