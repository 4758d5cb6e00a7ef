"""Train with a LoRA configuration of your own, through peft and a plain `Trainer`.

python examples/run_lora.py --train examples/train.jsonl --output runs/lora
"""

import argparse

from peft import LoraConfig, get_peft_model
from transformers import Trainer, TrainingArguments, set_seed

from modeling_lampeae import check_output, new_model, read


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", required=True)
    parser.add_argument("--output", required=True)
    parser.add_argument("--backbone", default="facebook/bart-base")
    parser.add_argument("--prior")
    parser.add_argument("--epochs", type=float, default=10)
    args = parser.parse_args()
    check_output(args.output)
    set_seed(1)

    records = list(read(args.train))
    model, processor = new_model(records, backbone=args.backbone, prior=args.prior, lora_rank=0)
    features = processor.encode(records)

    # The head is new, so it trains in full. No task_type fits this model.
    lora = LoraConfig(r=8, lora_alpha=16, target_modules=["q_proj", "v_proj"], modules_to_save=["head"])
    model = get_peft_model(model, lora)
    settings = TrainingArguments(args.output, learning_rate=1e-3, num_train_epochs=args.epochs, save_strategy="no")
    Trainer(model, settings, train_dataset=features, data_collator=processor.collate).train()

    model.merge_and_unload().save_pretrained(args.output)
    processor.save_pretrained(args.output)


if __name__ == "__main__":
    main()
