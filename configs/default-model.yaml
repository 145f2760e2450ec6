# How the shipped model is trained; docs/model-card.md has the command.
epochs: 3
weight_decay: 0.03
embeddings: sentence-transformers/all-MiniLM-L6-v2
validate_every: 41152
validation_rows: 2000
