import pytest
from hypothesis import given
from hypothesis import strategies as st

from sreagent.contracts.reading import Completeness
from sreagent.sources.errors import SourceError
from sreagent.sources.promql import check_cost, scope_promql
from sreagent.sources.request_metrics import discovery_query, known_metrics
from sreagent.sources.selectors import scope_logql


def marked(text):
    """The query before and after scoping: § stands for a new pair of braces, and ¶ for a new matcher."""
    return text.replace("§", "").replace("¶", ""), text.replace("§", '{c="eu"}').replace("¶", 'c="eu",')


@pytest.mark.parametrize(
    "text",
    [
        "up§",
        '{¶__name__="up"}',
        "sum by (job, up) (rate(a:b:c§[1500ms] offset 5m)) > bool 1e-3",
        "sum(a§) WITHOUT (b) / on (c) group_left (d) e§ AND ignoring(f) offset_total§",
        "a§ * on () group_left b§ unless order§ or Inf * nan_count§",
        "max_over_time(rate(a§[1m])[1h:10s] @ end())",
        "topk(scalar(a§), b§ @ 100)",
        r'label_replace(a{¶b=~"x\\.y{2}",d=`\d}`}, "up", "$1", "e", "(\"up\")")',
        "a§ # it's up{\n + b§",
        "sum(up§)by(job)",
    ],
)
def test_matchers_reach_every_selector_and_nothing_else_changes(text):
    before, after = marked(text)
    assert scope_promql(before, {"c": "eu"}) == after


@given(
    st.recursive(
        st.sampled_from(["a§", 'b{¶x="}"}', "rate(c:d§[5m])", "e§ offset 1h", "vector(1)"]),
        lambda inner: st.builds(
            str.format,
            st.sampled_from(
                ["({} + {})", "(sum by (a) ({}) or {})", "({} / on (b) {})", "topk(scalar({}), {})"]
            ),
            inner,
            inner,
        ),
        max_leaves=8,
    )
)
def test_any_composition_is_scoped(text):
    before, after = marked(text)
    assert scope_promql(before, {"c": "eu"}) == after


def test_a_selector_with_alternatives_cannot_leave_the_cluster():
    with pytest.raises(SourceError, match="cannot be added"):
        scope_promql('up{a="1" or b="2"}', {"c": "eu"})


@pytest.mark.parametrize(
    ("query", "why"),
    [
        ('{job="api"}', "must name a metric"),
        ('count({__name__=~".+"})', "must name a metric"),
        ('{__name__=~"node_load1|.+"}', "must name a metric"),
        ("rate(a[30d])", "looks back more than 7 days"),
        ("max_over_time(rate(a[4d])[4d:1h])", "looks back more than 7 days"),
        ("max_over_time(a[1d:1s])", "subqueries take more"),
        ("max_over_time(max_over_time(a[1h:10s])[1h:10s])", "subqueries take more"),
        ("+".join("a" * 41), "more than 40 selectors"),
        ("+".join("1" * 3000), "more than 120 operators"),
        ("(" * 3000 + "a" + ")" * 3000, "more than 120 operators"),
        ("a" * 9000, "longer than 8000"),
    ],
    ids=lambda value: value[:30],
)
def test_costly_queries_are_refused(query, why):
    with pytest.raises(SourceError, match=why) as refusal:
        check_cost(query)
    assert refusal.value.completeness is Completeness.DENIED


def test_the_limits_apply_to_each_branch_alone():
    query = 'rate(a[6d]) + rate(b[6d]) + count({__name__=~"node_load.*"})'
    check_cost(query)
    with pytest.raises(SourceError, match="looks back"):
        check_cost(f"max_over_time(({query})[2d:1h])")


@pytest.mark.parametrize("query", ["", "rate(a)", "sum(", 'a{b="', "a[99999999999y]", "a\ud800"])
def test_what_is_not_promql_is_never_sent(query):
    with pytest.raises(SourceError, match="not valid PromQL"):
        check_cost(query)


def test_logql_is_scoped_outside_strings_only():
    before, after = marked('{¶app="a}"} |= `{x="y"}` | line_format "{{.msg}}" # {note}')
    assert scope_logql(before, {"c": "eu"}) == after


def test_a_function_that_only_prometheus_2_has_is_sent_as_it_is():
    assert scope_promql("holt_winters(x[5m], 0.5, 0.5)", {"a": "b"}) == 'holt_winters(x{a="b"}[5m], 0.5, 0.5)'


def test_the_search_for_every_known_request_metric_can_be_kept_in_one_cluster():
    query = discovery_query(known_metrics(native=False), "a-namespace-with-a-long-name")
    assert 'cluster="eu"' in scope_promql(query, {"cluster": "eu"})
