"""Spec, Loop and Fork, with the report and its verifier."""
