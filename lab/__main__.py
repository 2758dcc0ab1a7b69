"""`python -m lab`: a cluster to try things on, until Ctrl-C."""

import signal
from contextlib import suppress

from lab import images
from lab.cluster import Lab
from lab.manifests import deployment, service

with suppress(KeyboardInterrupt), Lab() as lab:
    lab.create_namespace("shop")
    lab.create("shop", deployment("web", images.WEB_HUNGRY), service("web"))
    print("The lab is up, with a failing Deployment. In another terminal:\n")
    print(f"  export KUBECONFIG={lab.kubeconfig} PATH={lab.env['PATH']}")
    print("  sreagent triage 'web keeps restarting' -n shop", flush=True)
    signal.pause()
