"""The probes can learn an answer that only the prior carries."""

import torch
from support import DIE, record

TEXT = "The fire killed a cook and a guest"
GOLD = [record(victim, TEXT, (DIE, "killed", ("Victim", victim))) for victim in ("cook", "guest")]


def test_the_prior_alone_decides_between_two_spans(build):
    model, processor = build(GOLD, find_triggers=False, head_dropout=0.0, threshold=0.0)
    batch = dict(processor(GOLD))
    assert torch.equal(*batch["input_ids"])
    batch["prior"] = torch.randn(batch["prior"].shape, generator=torch.Generator().manual_seed(0))
    del batch["prior_statistics"]
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
    for _ in range(150):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()

    def victims(prior):
        found = processor.decode(model.eval()(**{**batch, "prior": prior}), GOLD)
        return [argument["text"] for r in found for argument in r["events"][0]["arguments"]]

    assert victims(batch["prior"]) == ["cook", "guest"]
    assert victims(batch["prior"].flip(0)) == ["guest", "cook"]
