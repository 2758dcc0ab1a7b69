"""A real Kubernetes control plane on loopback, with a stand-in kubelet, for tests and recording."""
