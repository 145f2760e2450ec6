"""Grounded decoding: each sentence of a summary is one source sentence, less detachable units."""
