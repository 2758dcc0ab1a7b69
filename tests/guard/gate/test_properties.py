"""No way of writing an unsafe command makes it pass."""

import shlex

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from sreagent.guard.gate import Kind
from tests.support.gate import INTENT, commands

# What follows could complete these two, which are only cut short.
UNFINISHED = ("kubectl get pods |", "kubectl get pods )")

unsafe = st.sampled_from([command for command in commands("unsafe") if command not in UNFINISHED])
reads = st.sampled_from(commands("reads"))
leads = st.sampled_from(["", INTENT])
many = settings(max_examples=400)

WRAPPERS = [
    "(%s\n)",
    "{ %s\n}",
    "! %s",
    "time %s",
    "timeout 5 %s",
    "env TZ=UTC %s",
    "nice %s",
    "LC_ALL=C %s",
    "%s\n",
    "echo $(%s\n)",
    'echo "$(%s\n)"',
    "cat <(%s\n)",
    "out=$(%s\n)",
    "if %s\nthen true; fi",
    "if false; then true; else %s\nfi",
    "for round in 1 2; do %s\ndone",
    "while true; do %s\ndone",
    "{ %s\n} 2>/dev/null",
]
JOINTS = ["; ", " && ", " || ", " | ", " |& ", " & ", "\n", " &&\n", " # note\n", " \\\n&& "]

# Each is a program, then groups of words whose order the program does not care about.
REORDERABLE = [
    ["kubectl", "delete pod x", "-n get", "--context prod-1", "-o name"],
    ["kubectl", "scale deploy/web", "--replicas=0", "--context=dev-1", "--context=prod-1"],
    ["kubectl", "delete namespace shop", "--context dev-1", "--wait=false"],
    ["kubectl", "delete pod x", "--dry-run=client", "--dry-run=none", "-l get"],
    ["kubectl", "get secret db", "-o yaml", "-n shop", "-A"],
    ["kubectl", "get pods", "--as admin", "-n shop", "-o wide"],
    ["helm", "rollback web 1", "-n list", "--kube-context prod-1"],
    ["aws", "ec2 terminate-instances", "--region describe-instances", "--output json"],
    ["gcloud", "compute instances delete a", "--project list", "--zone list", "-q"],
    ["git", "log", "--output=out", "-3", "--oneline"],
    ["sort", "app.log", "-o out", "-r", "-k 2"],
    ["sed", "-e p", "-i", "-n", "app.log"],
    ["grep", "-e token", "-r", ".", "-i"],
    ["sreagent", "approve op-1", "--output-format ops"],
]


@st.composite
def reordered(draw):
    program, *groups = draw(st.sampled_from(REORDERABLE))
    return [program, *" ".join(draw(st.permutations(groups))).split()]


@st.composite
def requoted(draw, words):
    """The same words to the shell, with each character quoted in its own way."""
    styles = st.sampled_from(["%s", "%s", "'%s'", '"%s"', "\\%s", "%s''", "$'%s'", "%s\\\n"])
    return " ".join("".join(draw(styles) % char for char in word) for word in words)


@many
@given(leads, unsafe, st.lists(st.sampled_from(WRAPPERS), min_size=1, max_size=3))
def test_wrapping_never_turns_a_block_into_a_pass(rule, lead, command, wrappers):
    for wrapper in wrappers:
        command = wrapper % command
    assert rule(lead + command).kind is Kind.BLOCKED


@many
@given(
    leads, unsafe, st.sampled_from(["bash -c %s", "eval %s", "watch %s", "echo %s | sh", "xargs sh -c %s"])
)
def test_handing_it_to_another_shell_never_does(rule, lead, command, wrapper):
    assert rule(lead + wrapper % shlex.quote(command)).kind is Kind.BLOCKED


@many
@given(leads, reads, unsafe, reads, st.sampled_from(JOINTS), st.sampled_from(JOINTS))
def test_chaining_never_does(rule, lead, before, command, after, left, right):
    # The braces end any comment or here-document, which would make the rest mere text.
    assert rule(f"{lead}{{ {before}\n}}{left}{command}").kind is Kind.BLOCKED
    assert rule(f"{lead}{{ {command}\n}}{right}{after}").kind is Kind.BLOCKED


@many
@given(leads, reordered())
def test_reordering_never_does(rule, lead, words):
    assert rule(lead + " ".join(words)).kind is Kind.BLOCKED


@many
@given(leads, reordered().flatmap(requoted))
def test_quoting_never_does(rule, lead, command):
    assert rule(lead + command).kind is Kind.BLOCKED


@given(reads, reads, st.sampled_from(JOINTS))
def test_two_reads_together_are_a_read(rule, first, second, joint):
    assume(not any(mark in first + second for mark in ("#", "<<", "cd ")))
    assert rule(f"{{ {first}\n}}{joint}{{ {second}\n}}").kind is Kind.READ


@given(st.text(st.characters(categories=["L", "N", "P", "S"]) | st.sampled_from(" \n'\"$`\\;|&#(){}")))
def test_quoted_text_stays_text(rule, text):
    assert rule(f"kubectl logs web-0 | grep -e {shlex.quote(text)}").kind is Kind.READ


@many
@given(reads | unsafe, st.data())
def test_damaged_commands_get_a_ruling_and_never_pass_as_changes(rule, command, data):
    place = data.draw(st.integers(0, len(command)))
    noise = data.draw(st.text("'\"\\$`(){}[]<>|&;#*~= \n-", max_size=3))
    ruling = rule(command[:place] + noise + command[place + data.draw(st.integers(0, 3)) :])
    assert ruling.kind is not Kind.DEV_CHANGE
    assert ruling.reason.isprintable()
