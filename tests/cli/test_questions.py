"""What `ask` answers with no model."""

from lab.programs import CHECKOUT
from tests.support import cases
from tests.support.cases import triaged, write_case
from tests.support.cli import run
from tests.support.objects import thing


def test_plain_questions_are_answered_from_the_objects(workspace, tmp_path):
    size = {"storage": "20Gi"}
    parts = {"spec": {"resources": {"requests": size}}, "status": {"capacity": size}}
    triaged(workspace, write_case(tmp_path / "c", extra=[thing("PersistentVolumeClaim", "data", **parts)]))
    answers = {
        "how many replicas?": "shop/checkout wants 1 replica and has 1 pod, 0 ready.",
        "how many pods does catalog have?": "shop/catalog wants 1 replica and has 1 pod, 1 ready.",
        "how big is the volume?": "The volume shop/data is 20Gi.",
        "what is the memory limit?": "shop/checkout, container checkout: no requests; limits memory 64Mi",
        "which pods have no cpu limit?": "shop/checkout, container checkout: no cpu limit",
        "which pods have no memory limit?": "None: every container of checkout has a memory limit.",
        "how often has it restarted?": "checkout-rev2-x: 5 restarts, the last after OOMKilled",
    }
    assert {question: run("ask", question).strip() for question in answers} == answers
    assert "--host claude" in run("ask", "would a bigger memory limit be enough?")
    done = cases.sreagent("-p", "which pods run as root?", "--snapshot", str(tmp_path / "c" / "snapshot"))
    assert done.stdout.startswith("The rules host cannot answer this")


def test_the_questions_of_someone_who_has_just_joined(workspace):
    view = triaged(workspace, CHECKOUT / "evals/real/dev/cache-reaches-maxmemory")
    answers = {
        "summary": view.headline,
        "what is the impact?": f"[{view.judgement.observations[0]}]",
        "what should I do?": "Raise maxmemory",
        "is it fixed?": "replay of a snapshot",
        "has this happened before?": "No learned case matches.",
        "show me the logs of basket": "The last lines of basket-",
        "who calls cache?": "Callers: basket",
        "what env vars does basket have?": "container basket: ",
    }
    said = {question: run("ask", question) for question in answers}
    assert {question: text for question, text in said.items() if answers[question] not in text} == {}


def test_a_question_gets_no_answer_to_another(story):
    assert run("ask", "how many replicas does payments have?").startswith(
        "No workload payments was seen in shop"
    )
    assert run("ask", "which version is deployed?") == run("ask", "which image?")
    assert "No workload" not in run("ask", "which image is current?")
    for question in ("is it safe to restart checkout?", "how much memory is catalog using?"):
        answer = run("ask", question)
        assert "--host claude" in answer and ".md" not in answer
