"""Methods that hand each text to a pretrained language model, such as BART or T5."""
