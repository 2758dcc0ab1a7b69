#!/bin/sh
# Passes a Bash command only if it can be shown to be a read, or a stated change to a dev cluster.
case $0 in */*) hooks=${0%/*} ;; *) hooks=. ;; esac
/bin/sh "$hooks/run-guard.sh" 10 sreagent.guard.gate.hook "$@" || exit 2
