positive:
  database-volume-fills: recorded
negative:
  certificate-was-renewed: recorded
boundary:
  # It was filling when the alert fired.
  database-volume-was-cleaned: recorded
