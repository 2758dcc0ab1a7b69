"""Changes and diagnostics that a person approves: planned, locked, run once and verified. No model."""
