# PAIE with BART-large on ACE05. NOT RUN AT FULL SIZE.
# For PAIE's own prompts, pass your copy of its prompt file as --schema.
dataset_name: ACE05
backbone: facebook/bart-large
lora_rank: 0
max_steps: 10000
eval_steps: 500
warmup_steps: 0.1
weight_decay: 0.01
learning_rate: 2.0e-5
protocol: paie
head_learning_rate: 2.0e-5
per_device_train_batch_size: 32
max_grad_norm: 5.0
anchors: static
token_states: decoder
window: 150  # about 250 words in all
max_span: 16  # about 10 words
seed: 42
find_triggers: false
calibrate: false
