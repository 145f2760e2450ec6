"""The pointer-generator network: it writes a word of its vocabulary or copies one."""
