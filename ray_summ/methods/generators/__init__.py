"""Networks that write word by word. What they write can be false."""
