import pytest

from sreagent.contracts.documents import parse_yaml
from sreagent.contracts.errors import UsageError


def test_spaces_that_do_not_break_indent_like_any_other():
    assert parse_yaml("a:\n\xa0\xa0b:\xa0c\n", "file", as_text=True) == {"a": {"b": "c"}}


@pytest.mark.parametrize(
    ("text", "cause"), [("a:\n\tb: c\n", "line 2.*not tabs"), ("```yaml\na: b\n```\n", "line 1.*``` lines")]
)
def test_a_common_slip_is_named(text, cause):
    with pytest.raises(UsageError, match=cause):
        parse_yaml(text, "file")
