#!/bin/sh
# Keeps credentials, the harness itself and whatever the phase locks away from every tool.
case $0 in */*) hooks=${0%/*} ;; *) hooks=. ;; esac
/bin/sh "$hooks/run-guard.sh" 10 sreagent.guard.phase_lock "$@" || exit 2
