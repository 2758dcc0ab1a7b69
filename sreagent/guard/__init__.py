"""What the fast shell hooks call. Every import here is paid on each tool call."""
