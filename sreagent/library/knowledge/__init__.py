"""What the team knows: Markdown in plain folders, searched, imported and added to."""
