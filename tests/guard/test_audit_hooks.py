import json

import pytest

from sreagent.guard import audit_log, audit_pre
from sreagent.guard.hook import parse_call
from sreagent.policy.identity import system_identity
from sreagent.store.audit import AuditLog
from tests.support.hooks import INCIDENT, hook_json, run_hook, set_phase


def after(tool, **payload):
    return parse_call(hook_json(tool, extra=payload).encode())


def test_intent_and_result_are_recorded_without_payloads(home):
    set_phase(home, "C")
    command = "# INTENT: 扩容, password=planted-one\nkubectl --context=dev-1 scale deploy/web --replicas=3"
    ids = {"tool_use_id": "call-1", "session_id": "s-1"}
    for name, extra in (
        ("audit-pre.sh", ids),
        ("audit-log.sh", ids | {"tool_response": {"stdout": "scaled"}}),
    ):
        result = run_hook(name, hook_json("Bash", extra=extra, command=command), SREAGENT_INCIDENT=INCIDENT)
        assert (result.returncode, result.stdout) == (0, "")
    pre, post = AuditLog(home).records()
    shared = {"incident": INCIDENT, "identity": system_identity(), "session": "s-1", "call": "call-1"}
    shared |= {"tool": "Bash", "input": pre.fields["input"]}
    assert (pre.event, post.event) == ("tool.pre", "tool.post")
    assert pre.fields == shared | {
        "phase": "C",
        "intent": "扩容, password=[REDACTED]",
        "target": "kubectl --context=dev-1 scale deploy/web --replicas=3",
    }
    assert post.fields == shared | {"result": "ok", "size": 20, "output": post.fields["output"]}
    assert post.fields["output"].startswith("sha256:")


@pytest.mark.parametrize(
    "tool_input",
    [
        {"command": "kubectl create secret generic db --from-literal=pw=planted-one"},
        {"command": "PW=planted-one ./migrate"},
        {"command": 'kubectl patch cm x -p \'{"data": {"a": "planted-one"}}\''},
        {"command": "kubectl apply -f - <<EOF\ndata: planted-one\nEOF"},
        {"command": "psql postgres://app:planted-one@db/shop"},
        {"file_path": "notes.md", "content": "planted-one"},
    ],
    ids=str,
)
def test_data_in_a_call_stays_out_of_the_log(home, tool_input):
    audit_pre.decide(parse_call(hook_json("Bash", **tool_input).encode()))
    [record] = AuditLog(home).records()
    assert record.fields["target"]
    assert "planted-one" not in json.dumps(record)


def test_a_failure_is_recorded_as_one(home):
    assert audit_log.decide(after("Bash", error="Exit code 1")) is None
    assert [record.fields["result"] for record in AuditLog(home).records()] == ["error"]


def test_the_person_is_told_when_a_failure_shows_a_secret():
    reply = audit_log.decide(after("Bash", error="Exit code 1\npassword=planted-one"))
    assert "the model has seen it" in reply["systemMessage"]
    assert "planted-one" not in json.dumps(reply)


def test_output_is_redacted_even_when_the_log_cannot_be_written(home):
    (home / "audit").write_text("")
    reply = audit_log.decide(
        after("Bash", tool_response={"stdout": "password=planted-one", "isImage": False})
    )
    assert reply["hookSpecificOutput"]["updatedToolOutput"] == {
        "stdout": "password=[REDACTED]",
        "isImage": False,
    }
    assert "cannot write the audit log" in reply["systemMessage"]


def test_an_image_is_left_whole():
    image = {"type": "image", "file": {"base64": "/AKIA" + "Q7" * 8 + "/" + "iVBORw0K" * 40}}
    assert audit_log.decide(after("Read", tool_response=image)) is None
