# How the shipped model is trained; docs/model-card.md has the command.
epochs: 6
weight_decay: 0.1
embeddings: sentence-transformers/all-MiniLM-L6-v2
validation_rows: 2000
