"""A reply that the relay would misread is not sent."""

import pytest

from benchmarks.relay import reply


def test_calls_in_a_fence_are_sent_and_calls_after_prose_are_not(tmp_path):
    (tmp_path / "requests").mkdir()
    (tmp_path / "requests" / "1.txt").touch()
    calls = '[{"tool": "topology_get"}]'
    for text in ("", f"Let me look. {calls}", calls[:-1]):
        with pytest.raises(SystemExit, match="nothing was sent"):
            reply(tmp_path, 1, text)
    reply(tmp_path, 1, f"```json\n{calls}\n```")
    assert (tmp_path / "requests" / "1.reply").exists()
