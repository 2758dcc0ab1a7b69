"""What logs and metrics say about workloads, read and worked out once."""
