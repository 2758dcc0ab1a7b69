"""Spec, Loop and Fork, and the hosts that drive them."""
