"""What a person does with packs: write one, check it, add it, and move its releases."""
