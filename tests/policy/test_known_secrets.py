"""A value that was masked once is masked again where nothing gives it away."""

import base64
from urllib.parse import quote

import pytest

from sreagent.contracts.text import one_line
from sreagent.policy.known_secrets import KnownSecrets
from sreagent.policy.redaction import MASK, redact_data, redact_text

KEY = b"k" * 32


def after_resume(text):
    saved = []
    redact_text(text, KnownSecrets(KEY, save=saved.append))
    return KnownSecrets(KEY, b"".join(saved))


def same_run(text):
    redact_text(text, known := KnownSecrets())
    return known


@pytest.mark.parametrize("memory", [same_run, after_resume])
@pytest.mark.parametrize(
    "password", ["Tr0ub4dor!x", "p@ss/w#rd-77", "swordfish", "correct horse 9", "83719264", "pä55wört"]
)
@pytest.mark.parametrize("line", ["rejected § for app", "&{app § db}", r'"tried\n§\n"', "§"])
def test_a_value_is_masked_wherever_it_recurs(memory, password, line):
    known = memory(f'{{"password": "{password}"}}')
    assert redact_text(line.replace("§", password), known) == line.replace("§", MASK)
    assert redact_data([{"said": line.replace("§", password)}], known) == [{"said": line.replace("§", MASK)}]


def test_a_text_that_was_clean_is_masked_once_its_value_is_known():
    known = same_run("password=Tr0ub4dor!x")
    assert known.mask("tried Sw0rdf1sh!") == "tried Sw0rdf1sh!"
    redact_text("password=Sw0rdf1sh!", known)
    assert known.mask("tried Sw0rdf1sh!") == f"tried {MASK}"


@pytest.mark.parametrize("memory", [same_run, after_resume])
@pytest.mark.parametrize(
    "spelt",
    [
        lambda value: quote(value, safe=""),
        lambda value: value.replace("<", r"\u003c").replace("&", r"\u0026"),
        lambda value: base64.b64encode(value.encode()).decode(),
        lambda value: f"{value[:15]}...",
    ],
    ids=["url", "go-json", "base64", "php"],
)
def test_also_in_another_spelling(memory, spelt):
    password = "Tr0ub4<dor&x/9-long77"
    assert redact_text(f"got {spelt(password)} back", memory(f"password='{password}'")) == f"got {MASK} back"


def test_also_earlier_in_the_same_text():
    assert redact_text("bad Tr0ub4dor\npassword=Tr0ub4dor", KnownSecrets()) == f"bad {MASK}\npassword={MASK}"


def test_also_where_our_own_sentence_cut_it_short():
    known = same_run("password=Tr0ub4dor-and-more")
    assert known.mask_with_cuts(one_line("rejected Tr0ub4dor-and-more", 20)) == f"rejected {MASK}…"


@pytest.mark.parametrize("memory", [same_run, after_resume])
@pytest.mark.parametrize(
    ("password", "line"),
    [
        ("postgres", "dial postgres:5432 as postgres"),
        ("admin", "no role admin"),
        ("password", "password authentication failed"),
        ("123456", "03:04:05.123456 order 91234567"),
        ("ledger", "ledgers in ledger-db"),
    ],
)
def test_a_weak_password_takes_no_evidence_with_it(memory, password, line):
    assert redact_text(line, memory(f"password={password}")) == line


def test_a_password_that_is_also_a_name_is_masked_only_as_a_password():
    def pod(password):
        variables = [{"name": "DB_USER", "value": "rentals"}, {"name": "DB_PASSWORD", "value": password}]
        return {"metadata": {"name": "booking-0"}, "env": [*variables, {"name": "PW", "value": "booking"}]}

    known = KnownSecrets()
    assert [one["value"] for one in redact_data(pod("rentals"), known)["env"]] == ["rentals", MASK, MASK]
    assert redact_text("booking logs in as rentals", known) == "booking logs in as rentals"


def test_fingerprints_are_of_no_use_without_the_key():
    saved = []
    redact_text("password=Tr0ub4dor", KnownSecrets(KEY, save=saved.append))
    assert b"Tr0ub" not in b"".join(saved)
    assert KnownSecrets(b"other", b"".join(saved)).mask("Tr0ub4dor") == "Tr0ub4dor"
    assert KnownSecrets(KEY, b"".join(saved) + b"torn").mask("Tr0ub4dor") == MASK


def test_a_token_on_every_line():
    known = KnownSecrets()
    for chunk in range(20):
        redact_text("".join(f"session_token=T{chunk}x{line}Qm4TnB7v\n" for line in range(100)), known)
    assert redact_text("saw T0x0Qm4TnB7v and T19x99Qm4TnB7v", known) == f"saw {MASK} and {MASK}"
