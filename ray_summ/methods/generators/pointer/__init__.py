"""The pointer network: it has no words of its own, and only points at the source's."""
