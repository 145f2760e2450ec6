"""One training loop for every network and every objective. It needs no Ray."""
