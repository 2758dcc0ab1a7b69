import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sreagent.contracts.tokens import CUT, clip_tokens, count_tokens

# Each text with the count that three real tokenizers gave it.
SAMPLES = json.loads(Path(__file__).with_name("token_samples.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample["name"])
def test_the_count_errs_high_but_not_absurdly(sample):
    most = max(sample["measured"].values())
    assert most <= count_tokens(sample["text"]) <= 1.7 * most


def test_edges():
    assert count_tokens("") == 0
    assert count_tokens("the pod is down") == 4
    assert count_tokens("\ud800") == 3


def test_text_that_fits_is_untouched():
    assert clip_tokens("the pod is down", 4) == "the pod is down"


def test_a_cut_falls_at_the_end_of_a_line_or_else_a_word():
    assert clip_tokens("the pod is down\n" * 100, 17) == "the pod is down\n" * 2 + CUT
    assert clip_tokens("down " * 1_000_000, 8) == f"down down down down\n{CUT}"
    assert clip_tokens("数据库" * 100, 11) == f"数据\n{CUT}"


@given(st.text() | st.text("aaaeeb X1\n", min_size=60), st.integers(0, 60))
def test_a_cut_never_passes_the_limit(text, limit):
    clipped = clip_tokens(text, limit)
    assert count_tokens(clipped) <= limit
    assert (clipped == text) == (count_tokens(text) <= limit)
    assert text.startswith(clipped.removesuffix(f"\n{CUT}"))
