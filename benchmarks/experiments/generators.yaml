# The experiments of docs/results.md. The keys are those of Experiment in ../families.py.
pgn-start:
  method: pgn
  minutes: 3.2
  config: &small
    batch_size: 16
    learning_rate: 0.006
    embeddings: sentence-transformers/all-MiniLM-L6-v2
    model:
      <<: &sizes
        vocabulary: 16000
        generated: 3000
        embedding: 96
        hidden: 96
        source_tokens: 200
        target_tokens: 50
      coverage_share: 0
  score: {}

tagger:
  method: tagger
  minutes: 1
  config: &tagger
    <<: *small
    model: &tagger-sizes
      {vocabulary: 16000, embedding: 96, hidden: 96, source_tokens: 200, dropout: 0.2}
  score: {sentences: {}, phrases: {unit: phrases}}
tagger-minilm:
  method: tagger
  minutes: 1
  config:
    <<: *tagger
    learning_rate: 0.003
    batch_size: 8
    model: {<<: *tagger-sizes, encoder: sentence-transformers/all-MiniLM-L6-v2}

seq2seq:
  method: seq2seq
  minutes: 3.9
  config: {<<: *small, model: *sizes}
  faults: true
  score:
    no rules: &no-rules {block_trigrams: false, coverage_penalty: 0, show_unknown: true}
    "": {}

# Five equal continuations of pgn-start.
pgn:
  <<: &onward {method: pgn, start: pgn-start, minutes: 0.7, faults: true}
  config: &gently {batch_size: 16, learning_rate: 0.003, seed: 1}
  score:
    no rules: *no-rules
    "": {}
    renormalised mask: {selector: $WORK/tagger}
    doubled mask: {selector: $WORK/tagger, copy_mask: doubled}
    shipped selector: {selector: shipped}
pgn-coverage:
  <<: *onward
  config: {<<: *gently, model: {coverage_share: 1}}
  score: {no rules: *no-rules, "": {}}
mask-only:
  <<: *onward
  config: {<<: *gently, model: {variant: mask-only}}
multi-task:
  <<: *onward
  config: {<<: *gently, model: {variant: multi-task}}
diffmask:
  <<: *onward
  config: {<<: *gently, model: {variant: diffmask}}

copynet:
  method: copynet
  minutes: 3
  config: {<<: *small, model: *sizes}
  faults: true
pointer:
  method: pointer
  minutes: 2
  config: {<<: *small, model: *sizes}
  faults: true
boundary:
  method: pointer
  minutes: 0.7
  config: {<<: *small, model: {<<: *sizes, kind: boundary}}

# A new domain: only the selector is trained on it.
scitldr-tagger:
  method: tagger
  corpus: scitldr
  start: tagger
  minutes: 0.2
  training_rows: 1000
  config: {<<: *gently, epochs: 4}
  faults: true
  score: &one-sentence {sentence: {sentences: 1, max_words: 40}, phrases: {unit: phrases, max_words: 25}}
scitldr-news-tagger:
  method: tagger
  corpus: scitldr
  start: tagger
  faults: true
  score: *one-sentence
scitldr-pgn:
  method: pgn
  corpus: scitldr
  start: pgn
  config: {summarize: {max_words: 40, min_tokens: 15}}
  faults: true
  score:
    no mask: {}
    news selector: {selector: $WORK/tagger}
    scitldr selector: {selector: $WORK/scitldr-tagger}
