# The LAMPEAE paper's Table 2, on a fifth of the training events. The two large LLMs need a GPU.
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
  smollm2-135m: {prior: HuggingFaceTB/SmolLM2-135M-Instruct}
  qwen2.5-7b: {prior: Qwen/Qwen2.5-7B-Instruct}
  llama-3-8b: {prior: meta-llama/Meta-Llama-3-8B-Instruct}
