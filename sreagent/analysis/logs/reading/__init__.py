"""Turns a container's log into messages: lines, entries, templates and their known meanings."""
