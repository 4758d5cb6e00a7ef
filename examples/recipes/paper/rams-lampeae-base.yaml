# LAMPEAE with BART-base on RAMS, with the settings of the paper's Table 6. NOT RUN AT FULL SIZE.
# The paper gives no number of steps, so these are PAIE's. Its seeds are 2026, 71 and 21.
dataset_name: RAMS
backbone: facebook/bart-base
anchors: dynamic
lora_rank: 0
max_steps: 10000
eval_steps: 500
warmup_steps: 0.1
weight_decay: 0.01
learning_rate: 2.0e-5
protocol: paie
head_learning_rate: 1.0e-4
per_device_train_batch_size: 8
window: 248  # about 512 subwords in all
prior: Qwen/Qwen2.5-7B-Instruct
prior_block: 16000  # the whole document
hyper_size: 768
rank: 32
seed: 2026
find_triggers: false
calibrate: false
distilled_size: 0
