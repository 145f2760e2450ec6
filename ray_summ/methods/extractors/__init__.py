"""Networks that choose whole sentences."""
