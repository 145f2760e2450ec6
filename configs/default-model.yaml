# The second stage of the shipped model, on all kinds of document; see docs/model-card.md.
epochs: 2
learning_rate: 0.002
weight_decay: 0.05
document_characters: 36000
embeddings: sentence-transformers/all-MiniLM-L6-v2
vectors: en_core_web_lg
freeze_embeddings: true
validate_every: 1000000  # Only at the end: ROUGE is too noisy to choose between epochs.
validation_rows: 600
model: {general: true, vocabulary: 36000, text_dropout: 0.05}
