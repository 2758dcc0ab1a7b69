"""What `serve` and `worker` decide: which incident an alert joins, who triages it, and what comes back."""
