"""What a reference says about its source, as targets for a network."""
