import pytest

from tests.support.diagnosis import diagnose
from tests.support.objects import ago, app, container, pod_name

URL, HOST = {"name": "TAX_URL", "value": "http://$(TAX_HOST)/"}, {"name": "TAX_HOST", "value": "example.org"}


@pytest.mark.parametrize(
    ("env", "error", "why"),
    [
        ([URL, HOST], "no tax figures", "is defined after it; move it up"),
        ([URL], "cannot resolve $(tax_host)", "is not defined"),
        ([URL], "no tax figures", ""),
        ([URL, HOST], "the ledger is unbalanced", ""),
        ([HOST, URL], "no tax figures", ""),
        ([URL | {"value": "$$(TAX_HOST)"}, HOST], "no tax figures", ""),
    ],
)
def test_a_reference_that_stays_text_is_blamed_only_if_the_log_points_at_it(env, error, why):
    lines = "".join(f"{ago(age)} ERROR {error}\n" for age in range(200, 0, -10))
    found = diagnose(*app("web", containers=[container(env=env)]), about="web", logs={pod_name("web"): lines})
    assert ("variable-not-expanded" in found.causes) is bool(why)
    if why:
        assert found.finding.summary == f"In web, TAX_URL holds the literal text $(TAX_HOST): TAX_HOST {why}."
