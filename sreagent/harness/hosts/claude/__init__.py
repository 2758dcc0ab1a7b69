"""The host with a model: it picks the steps, and code decides what it may read and what it may claim."""

from sreagent.contracts.session import TRAJECTORY_FILE
from sreagent.harness.hosts.claude.host import ClaudeHost
from sreagent.harness.hosts.claude.model import ask_once
from sreagent.harness.hosts.claude.replay import ReplayHost
from sreagent.harness.hosts.claude.reviews import model_objections
from sreagent.harness.hosts.claude.trajectory import copy_trajectory

__all__ = ["TRAJECTORY_FILE", "ClaudeHost", "ReplayHost", "ask_once", "copy_trajectory", "model_objections"]
