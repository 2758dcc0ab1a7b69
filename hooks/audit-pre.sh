#!/bin/sh
# Records what a tool call intends. If that cannot be recorded, the call does not run.
case $0 in */*) hooks=${0%/*} ;; *) hooks=. ;; esac
/bin/sh "$hooks/run-guard.sh" 10 sreagent.guard.audit_pre "$@" || exit 2
