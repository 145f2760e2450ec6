# The keys are those of Experiment in ../families.py.
# Only the selector is trained on the new domain. tagger and pgn are in generators.yaml.
scitldr-tagger:
  method: tagger
  corpus: scitldr
  start: tagger
  minutes: 0.2
  training_rows: 1000
  config: {batch_size: 16, learning_rate: 0.003, seed: 1, epochs: 4}
  score: &one-sentence {sentence: {sentences: 1, max_words: 40}, phrases: {unit: phrases, max_words: 25}}
scitldr-news-tagger:
  method: tagger
  corpus: scitldr
  start: tagger
  score: *one-sentence
scitldr-pgn:
  method: pgn
  corpus: scitldr
  start: pgn
  config: {summarize: {max_words: 40, min_tokens: 15}}
  score:
    no mask: {}
    news selector: {selector: $WORK/tagger}
    scitldr selector: {selector: $WORK/scitldr-tagger}
