"""What networks share: layers, the vocabulary, devices and the model folder."""
