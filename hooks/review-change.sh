#!/bin/sh
# When a change is up for approval, shows the person what it does and what the red team holds against it.
case $0 in */*) hooks=${0%/*} ;; *) hooks=. ;; esac
/bin/sh "$hooks/run-guard.sh" 110 sreagent.guard.review_change "$@" || exit 2
