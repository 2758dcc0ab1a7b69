#!/bin/sh
# What the SDK starts in place of the Claude Code CLI. launch.py has quoted every word of the variable.
eval "exec $SREAGENT_LAUNCH \"\$@\""
