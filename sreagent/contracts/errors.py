"""Errors that reach a person as one line and an exit status."""


class SreagentError(Exception):
    exit_status = 1


class UsageError(SreagentError):
    """The command line, an alert or a config file is wrong."""

    exit_status = 2


class Refused(SreagentError):
    """Policy, the phase lock or a revocation forbids the call."""
