# X-Gear's published form and settings. Not run at full size: it needs a GPU, and ACE05.
dataset_name: ACE05
architecture: xgear
backbone: google/mt5-base
lora_rank: 0
decoding: free
beams: 4
learning_rate: 1e-4
per_device_train_batch_size: 8
protocol: textee
calibrate: false
