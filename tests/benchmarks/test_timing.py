import sys

import pytest

from benchmarks.timing import Command, FailedRunError, time_process


@pytest.mark.parametrize("code", ["print('W07')", "raise SystemExit(1)", "raise KeyError('W07')"])
def test_a_wrong_exit_a_missing_finding_or_a_crash_is_never_timed(tmp_path, code):
    with pytest.raises(FailedRunError, match="expected 1 and W07"):
        time_process(Command((sys.executable, "-c", code), (1,), "W07"), tmp_path, tmp_path)


def test_an_expected_finding_is_timed(tmp_path):
    command = Command((sys.executable, "-c", "print('W07'); raise SystemExit(1)"), (1,), "W07")
    assert time_process(command, tmp_path, tmp_path).seconds > 0
