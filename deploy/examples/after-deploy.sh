#!/bin/sh
# Fails a pipeline if a triage finds a fault, or cannot tell. Arguments go to sreagent:
#   after-deploy.sh --context staging -n shop
set -u
# The words choose what counts as health. "errors after the deploy" would need Prometheus.
sreagent -p "pods not ready after the deploy" --output-format json "$@" </dev/null >triage.json
status=$?
python3 - <<'PYTHON' || exit $((status ? status : 1))
import json, sys
result = json.load(open("triage.json"))
print(result.get("headline") or result["error"])
# sreagent exits 0 for any verdict, a fault included.
sys.exit(result["verdict"] != "no_fault")
PYTHON
