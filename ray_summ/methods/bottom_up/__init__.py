"""The default method: a content selector, a pointer-generator, and a search that stays grounded."""
