"""Which errors and delays in the logs account for the page, and where they start."""
