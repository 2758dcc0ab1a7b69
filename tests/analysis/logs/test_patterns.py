"""The bundled wordings, and a team's own."""

import pytest

from sreagent.analysis.logs.reading.scan import meaning_of
from sreagent.library.loader import Library
from tests.support.log_scenarios import triage_scenario
from tests.support.views import LIBRARY

SEAL = {
    "page": "ledger is acting up",
    "apps": {
        "ledger": ["*/300 INFO seal state 4710", "20 INFO seal state 4711"],
        "other": ["20 INFO seal state 4711"],
    },
}


def teach(home, text):
    (home / "knowledge/log-patterns").mkdir(parents=True)
    (home / "knowledge/log-patterns/seal.yaml").write_text(text)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("HikariPool-1 - Connection is not available, request timed out after 30000ms", "pool-exhausted"),
        ("QueuePool limit of size 5 overflow 10 reached, connection timed out", "pool-exhausted"),
        ("could not obtain a connection from the pool within 5.000 seconds", "pool-exhausted"),
        ("Knex: Timeout acquiring a connection. The pool is probably full.", "pool-exhausted"),
        ("Lock wait timeout exceeded; try restarting transaction", "database-lock-contention"),
        ("ERROR: permission denied for table orders", "database-privilege-missing"),
        ("Table 'shop.gifts' doesn't exist", "database-schema-mismatch"),
        ("SERVER_ERROR out of memory storing object", "cache-full"),
        ("429 Client Error: Too Many Requests for url", "rate-limited"),
        ("An error occurred (ExpiredToken) when calling the PutObject operation", "credential-rejected"),
        ("x509: certificate is valid for a.example, not b.example", "tls-failure"),
        ("Error: EMFILE: too many open files, open 'a'", "file-descriptors-exhausted"),
        ("User: arn:aws:sts::1:assumed-role/x is not authorized to perform: s3:PutObject", "access-denied"),
        ("768 worker_connections are not enough", "workers-exhausted"),
        ("order 4291 has 429 items", None),
    ],
)
def test_real_wordings(line, cause):
    pattern = meaning_of(line, LIBRARY.log_patterns)[0]
    assert (pattern and pattern.cause) == cause


def test_every_bundled_cause_is_listed_and_has_a_next_step():
    for pattern in LIBRARY.log_patterns:
        assert pattern.compiled and (not pattern.cause or (pattern.cause in LIBRARY.causes and pattern.fix))


@pytest.mark.parametrize("how", ["pattern: STATE 4711", "pattern: seal*4711", "regex: state 47[1-9][1-9]"])
def test_a_taught_pattern_gives_a_harmless_looking_line_its_meaning(home, workspace, tmp_path, how):
    teach(
        home,
        f"{how}\nmeans: The seal is broken.\nworkload: shop/ledger\ncause: broken-seal\nfix: Reseal it.\n",
    )
    result = triage_scenario(workspace, tmp_path, SEAL)
    (first,) = result.judgement.candidates
    assert (result.judgement.verdict, first.cause, first.subject.name) == ("fault", "broken-seal", "ledger")
    assert "seal state 4711" in first.summary and "The seal is broken." in first.summary
    assert result.proof[0].finding.facts["fix"] == "Reseal it."


def test_a_team_can_call_an_error_noise(home, workspace, tmp_path):
    teach(home, "- {pattern: no avatar, means: Harmless., noise: true}")
    scenario = {"page": "web is failing", "apps": {"web": ["*/100 INFO ok", "*/60 ERROR no avatar"]}}
    assert triage_scenario(workspace, tmp_path, scenario).judgement.verdict != "fault"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("pattern: x", "means is missing"),
        ("{pattern: '*', means: x}", "some text to look for"),
        ("{regex: 'a?', means: x}", "some text to look for"),
        ("{regex: '(', means: x}", "is not valid"),
        (r"{regex: '(\w+\s?)+ failed', means: x}", "repeats a repeat"),
        (r"{regex: 'pool (?:[a-z]+)* is full', means: x}", "repeats a repeat"),
        ("{patern: x, means: x}", "did you mean 'pattern'"),
    ],
)
def test_a_broken_file_is_named_and_costs_no_other_pattern(home, text, problem):
    teach(home, text)
    library = Library(home)
    assert library.log_patterns == LIBRARY.log_patterns
    assert "seal.yaml" in library.problems[0].what and problem in library.problems[0].why
