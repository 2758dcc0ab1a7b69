import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from sreagent.gateway.schemas import mismatch, plainly_fits

WORDS = st.sampled_from(["a", "b", "ab", ""])
SCALARS = WORDS | st.sampled_from([0, 1, 2, 1.0, True, False, None])
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=3,
)
TYPES = st.sampled_from(["object", "array", "string", "integer", "boolean", "number", "null"])
BOUNDS = ("minLength", "maxLength", "minItems", "maxItems", "minimum", "maximum")
OF_SCHEMAS = ("items", "additionalProperties", "if", "then", "else", "not")


def schemas_over(inner):
    rules = st.one_of(
        st.tuples(st.just("type"), TYPES),
        st.tuples(st.just("const"), SCALARS),
        st.tuples(st.just("enum"), st.lists(SCALARS, max_size=2)),
        st.tuples(st.just("pattern"), st.sampled_from(["^a", "b$"])),
        st.tuples(st.sampled_from(BOUNDS), st.integers(0, 2)),
        st.tuples(st.just("required"), st.lists(WORDS, max_size=2, unique=True)),
        st.tuples(
            st.sampled_from(["properties", "patternProperties"]), st.dictionaries(WORDS, inner, max_size=2)
        ),
        st.tuples(st.sampled_from(OF_SCHEMAS), inner),
    )
    return st.lists(rules, max_size=2).map(dict)


@settings(max_examples=200)
@given(schemas_over(schemas_over(st.booleans()) | st.booleans()), st.lists(VALUES, min_size=8, max_size=8))
def test_the_answer_is_always_that_of_jsonschema(schema, values):
    for value in values:
        assert (not mismatch(schema, value)) == Draft202012Validator(schema).is_valid(value)


@pytest.mark.parametrize(
    ("schema", "fitting", "unfit"),
    [
        ({"type": "integer"}, 1, True),
        ({"const": False}, False, 0),
        ({"enum": ["a"]}, "a", "b"),
        ({"pattern": "^a"}, "ab", "ba"),
        ({"minLength": 1}, "a", ""),
        ({"maxItems": 1}, [1], [1, 2]),
        ({"minimum": 1}, 1, 0),
        ({"items": {"type": "string"}}, ["a"], ["a", 1]),
        ({"required": ["a"]}, {"a": 1}, {"b": 1}),
        ({"properties": {"a": {"type": "string"}}}, {"a": "", "b": 1}, {"a": 1}),
        ({"properties": {"a": {}}, "additionalProperties": False}, {"a": 1}, {"a": 1, "b": 1}),
        ({"if": {"type": "string"}, "else": {"minimum": 1}}, "a", 0),
    ],
)
def test_each_keyword_passes_what_fits_and_nothing_else(schema, fitting, unfit):
    assert plainly_fits(schema, fitting)
    assert mismatch(schema, unfit).startswith("$")
