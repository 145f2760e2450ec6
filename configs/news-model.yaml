# The first stage of the shipped model, on news and abstracts; see docs/model-card.md.
epochs: 6
learning_rate: 0.002
muon_rate: 0.006
weight_decay: 0.1
embeddings: sentence-transformers/all-MiniLM-L6-v2
vectors: en_core_web_lg
freeze_embeddings: true
validate_every: 1000000  # Only at the end: ROUGE is too noisy to choose between epochs.
validation_rows: 2200
model:
  {encoder: 64, bigram: 32, rankings: 4, dropout: 0, word_dropout: 0.08, word_decoding_share: 0.12}
