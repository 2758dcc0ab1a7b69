"""Plays the kubelets. No container runs: what a pod does follows from its spec and from `lab.images`."""
