#!/bin/sh
# Records a tool call's result, and redacts it before the model reads it.
case $0 in */*) hooks=${0%/*} ;; *) hooks=. ;; esac
/bin/sh "$hooks/run-guard.sh" 10 sreagent.guard.audit_log "$@" || exit 2
