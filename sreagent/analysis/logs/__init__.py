"""What logs say. `reading` parses them, `errors` and `quiet` find faults, and `harmless` clears alarms."""
