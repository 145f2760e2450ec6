"""Methods that need no training, one to a file."""
