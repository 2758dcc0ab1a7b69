"""Commands and terminal views. A command imports what it needs when it runs."""
