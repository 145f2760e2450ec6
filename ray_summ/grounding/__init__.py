"""What may be cut from a sentence, and what must travel with it, for the methods that copy."""
