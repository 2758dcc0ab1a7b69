"""A laptop's side of the team's server. What is in the laptop's own store never needs the server."""
