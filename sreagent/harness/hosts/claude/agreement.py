"""How a model's claim stands to a check's cause: the same fault, what lies behind it, or a rival."""

from dataclasses import dataclass

from sreagent.analysis.network.call_graph import call_graph, reachable
from sreagent.contracts.cause import UNLISTED, Depth
from sreagent.contracts.conclusion import Candidate, Confidence
from sreagent.contracts.finding import Stance
from sreagent.harness.hosts.claude.proof import servers_of, telling_words
from sreagent.harness.hosts.claude.quotes import Quote, observed_lines
from sreagent.harness.investigation import Investigation

# A server's faults that one of its clients can bring about.
_BY_A_CLIENT = ("database-lock-contention", "database-connections-exhausted", "cache-full", "cpu-saturated")
_INEXACT = (Depth.BROAD, Depth.SYMPTOM)
# Two lines of one kind differ in ids and paths, and either may be cut short.
_ALIKE_SHARE = 0.7


@dataclass(frozen=True)
class ModelClaim:
    candidate: Candidate
    # Found in the evidence. A claim whose quotes do not carry it is sent back, so to have some is proof.
    quotes: tuple[Quote, ...]


def is_same_fault(run: Investigation, claim: ModelClaim, theirs: Candidate) -> bool:
    """A check's exact cause in other words: on its object, with one of its lines or a word of its name."""
    own, record = claim.candidate, run.view.cause(theirs.cause)
    named = run.view.cause(own.cause)
    if not claim.quotes or own.subject != theirs.subject or record.depth in _INEXACT:
        return False
    if named != UNLISTED and named.depth not in _INEXACT:
        return False
    if own.outside and theirs.confidence is Confidence.HIGH:
        # The check has measured a fault inside the cluster.
        return False
    shared = telling_words(own.cause) & telling_words(theirs.cause) - telling_words(str(own.subject))
    return bool(shared) or any(_rests_on(run, theirs, quote) for quote in claim.quotes)


def is_deeper(run: Investigation, claim: ModelClaim, theirs: Candidate) -> bool:
    """A check that says where or how it fails is no rival to a cause there, in a callee or in a client."""
    own, cause = claim.candidate.subject, run.view.cause(theirs.cause)
    if theirs.by_model:
        return False
    if theirs.subject == own:
        return cause.depth in _INEXACT
    if theirs.confidence is Confidence.HIGH and not any(
        theirs.subject in quote.subjects and own in quote.pod_owners for quote in claim.quotes
    ):
        # Any client fits a known call. Only the server's own word on a pod spares a refutation.
        return False
    if theirs.cause in _BY_A_CLIENT:
        return theirs.subject in servers_of(run, own, claim.quotes)
    is_a_caller = own in reachable(call_graph(run.view.branch()), [theirs.subject])
    return is_a_caller and cause.follows_callees and cause.depth in _INEXACT


def is_rival(run: Investigation, claim: ModelClaim, theirs: Candidate) -> bool:
    """Two causes on one object may both be true, and one error has a client's end and a server's."""
    if not claim.quotes or claim.candidate.subject == theirs.subject:
        return claim.candidate.subject != theirs.subject
    one_error = not run.view.cause(theirs.cause).change and _rests_on(run, theirs, claim.quotes[0])
    return not (one_error or is_deeper(run, claim, theirs))


def _rests_on(run: Investigation, theirs: Candidate, quote: Quote) -> bool:
    """Its symptoms do not count: every cause would share them."""
    cited = (run.evidence[one] for one in theirs.evidence)
    grounds = [found for found in cited if found.finding and found.finding.stance is Stance.FOR]
    own, lines = telling_words(quote.line), (line for one in grounds for line in observed_lines(run, one))
    return quote.source in grounds or any(
        len(own & other) >= max(2, _ALIKE_SHARE * min(len(own), len(other)))
        for other in map(telling_words, lines)
    )
