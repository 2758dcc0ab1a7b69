import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sreagent.contracts.text import (
    markdown_block,
    markdown_quoting,
    markdown_text,
    one_line,
    printable,
    slack_text,
)

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKS = [*"\\`*_[]()<>!#|~&;:-+=. \n\r\t1a@", "```", "http://e.io", "<b>", "&amp;", "1. ", "    "]
hostile = st.lists(st.sampled_from(MARKS), max_size=12).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\x1b[1;31mred\x1b[0m\x1b[2J", "red"),
        ("\x1b]0;title\x07a\x1b]8;;http://e.io\x1b\\b", "ab"),
        ("a\r\nb\rc\n\td", "a\nb\nc\n\td"),
        ("bell\x07 \x1bc \x9b2J", r"bell\x07 \x1bc \x9b2J"),
        ("a\u202eb\U000e0041\ud800", r"a\u202eb\U000e0041\ud800"),
        ("结账 é 👩‍💻", "结账 é 👩‍💻"),
    ],
)
def test_printable(text, expected):
    assert printable(text) == expected
    assert printable(expected) == expected


def test_one_line():
    assert one_line(" a\n\tb\x1b[0m  c ", 5) == "a b c"
    assert one_line("abc def ghi", 5) == "abc…"
    assert one_line("abc", 0) == ""


@pytest.mark.parametrize(
    "text",
    [
        "shop/api-7d9f: DB_HOST=db.shop:5432 (exit 137), 95% > 80%",
        "api:1.2@sha256:ab",
        "-5 pods",
        "1.5 s & #3",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert markdown_text(text) == text


def test_addresses_become_code():
    assert markdown_text("GET http://e.io/a_b www.e.io a@e.io") == "GET `http://e.io/a_b` `www.e.io` `a@e.io`"


@pytest.mark.parametrize("frame", ["{}", "- {}", "> {}", "|a|b|\n|-|-|\n|{}|end|"])
@given(hostile.filter(str.strip))
def test_markdown_text_renders_as_itself_and_changes_no_structure(frame, text):
    plain = MARKDOWN.parse(frame.format("word"))
    tokens = MARKDOWN.parse(frame.format(markdown_text(text)))
    assert [token.type for token in tokens] == [token.type for token in plain]
    inline = tokens[[token.content for token in plain].index("word")]
    assert {child.type for child in inline.children} <= {"text", "code_inline"}
    assert "".join(child.content for child in inline.children) == " ".join(text.split())


def test_a_quoted_line_becomes_code():
    assert markdown_quoting("a* logs “SELECT * | [GET]”.") == r"a\* logs “`SELECT * | [GET]`”."


@given(hostile, hostile, hostile)
def test_text_with_a_quote_renders_as_itself(before, quote, after):
    for text in (f"{before} “{quote}” {after}", f"{before}“{quote}”{after}"):
        _, inline, _ = MARKDOWN.parse(markdown_quoting(text))
        assert {child.type for child in inline.children} <= {"text", "code_inline"}
        assert "".join(child.content for child in inline.children) == " ".join(text.split())


@given(hostile)
def test_a_block_cannot_be_closed(text):
    fence, *rest = MARKDOWN.parse(markdown_block(text) + "\n# after")
    assert fence.content == printable(text).rstrip("\n") + "\n"
    assert [token.type for token in rest] == ["heading_open", "inline", "heading_close"]


def test_slack_text_rings_nobody_and_links_nowhere():
    assert slack_text("<!channel> <@U1> @here _@bob") == "&lt;!channel&gt; &lt;＠U1&gt; ＠here _＠bob"
    assert slack_text("<https://e.io|fix> www.e.io ```") == "&lt;https[:]//e.io|fix&gt; www[.]e.io '''"
    assert slack_text("api@sha256:ab\ndb:5432") == "api@sha256:ab\ndb:5432"
