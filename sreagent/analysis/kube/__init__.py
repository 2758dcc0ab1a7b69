"""How Kubernetes itself decides things, as pure functions on its objects."""
