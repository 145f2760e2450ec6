# How the shipped model is trained; docs/model-card.md has the command.
epochs: 5
learning_rate: 0.002
muon_rate: 0.006
weight_decay: 0.06
embeddings: sentence-transformers/all-MiniLM-L6-v2
vectors: en_core_web_lg
validate_every: 41152
validation_rows: 2000
model: {bigram: 32, dropout: 0, word_dropout: 0.08, word_decoding_share: 0.12}
