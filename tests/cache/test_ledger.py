import time

import pytest

from dockyard.cache.facts import digest
from dockyard.cache.ledger import Ledger


@pytest.mark.parametrize(("seconds_later", "is_recorded"), [(0, False), (3, True)])
def test_a_file_is_recorded_only_once_another_change_would_show(
    tmp_path, monkeypatch, seconds_later, is_recorded
):
    (file := tmp_path / "schema.json").write_bytes(b"{}")
    monkeypatch.setattr(time, "time_ns", lambda: file.stat().st_ctime_ns + seconds_later * 10**9)
    ledger = Ledger()
    assert ledger.observe(f"output:{file}") == digest(b"{}")
    assert bool(ledger.records) == is_recorded
