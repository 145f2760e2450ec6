"""The networks, one family to a file."""
