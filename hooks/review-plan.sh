#!/bin/sh
# When a cause is up for confirmation, shows the person what the red team holds against it.
case $0 in */*) hooks=${0%/*} ;; *) hooks=. ;; esac
/bin/sh "$hooks/run-guard.sh" 110 sreagent.guard.review_plan "$@" || exit 2
