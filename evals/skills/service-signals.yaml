positive:
  selector-edited: recorded
negative:
  scanner-made-the-errors: recorded
boundary:
  # Requests did fail, and have recovered.
  selector-put-back: recorded
