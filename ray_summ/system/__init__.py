"""The process and its machine: cores, memory, signals, and the user's own code."""
