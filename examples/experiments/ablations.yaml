# The LAMPEAE paper's Table 3, on a fifth of the training events.
seeds: [1, 2, 3]
common:
  backbone: facebook/bart-base
  anchors: dynamic
  train_events: 0.2
  num_train_epochs: 4
  eval_strategy: "no"
  distilled_size: 0
recipes:
  static: {anchors: static}
  full: {}
  shuffled-prior: {shuffle_prior: true, seeds: [1]}
  bert-prior: {prior: google-bert/bert-base-uncased, seeds: [1]}
  cross-attention: {fusion: cross_attention, seeds: [1]}
  generic-instruction: {instruction: generic, seeds: [1]}
