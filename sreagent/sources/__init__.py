"""Readers of clusters, monitoring systems, snapshots and alerts."""
