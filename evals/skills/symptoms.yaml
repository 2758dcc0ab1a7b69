positive:
  oom-between-scrapes: recorded
negative:
  one-oom-last-week: recorded
boundary:
  # A pod is not ready, and is within its time to start.
  second-replica-still-starting: recorded
