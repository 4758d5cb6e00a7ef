"""Asks what the prior does in a trained model: does it vary, does it carry the roles, and does it move anything?

python benchmarks/prior.py --train FILE --dev FILE [--model M]
"""

import argparse
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

import modeling_lampeae as lampeae
from modeling_lampeae.training.fitting.prior_distillation import fit_low_rank
from modeling_lampeae.training.prior_cache import CachedPrior


def mean_cosine(vectors: Tensor) -> float:
    unit = torch.nn.functional.normalize(vectors, dim=1)
    return float(((unit @ unit.T).sum() - len(unit)) / (len(unit) * (len(unit) - 1)))


def labelled_vectors(processor: Any, records: list[Any]) -> tuple[Tensor, list[str], list[set[str]]]:
    """Return each event's vector, type and filled roles."""
    instances = [i for record in records for i in processor.prepare(record) if not isinstance(i, Exception)]
    vectors = torch.stack(processor.prior([i.request for i in instances]))
    return (
        vectors,
        [i.event_type.name for i in instances],
        [{a["role"] for a in i.event["arguments"]} for i in instances],
    )


def linear_probe(inputs: Tensor, targets: Tensor, unseen: Tensor) -> Tensor:
    weights = fit_low_rank(inputs, targets, targets.size(1))
    return (unseen.double() @ weights["down"] @ weights["up"] + weights["bias"]).float()


def what_it_carries(processor: Any, train: list[Any], dev: list[Any]) -> None:
    (seen, types, filled), (unseen, dev_types, dev_filled) = (
        labelled_vectors(processor, part) for part in (train, dev)
    )
    print(f"Mean cosine between events: {mean_cosine(unseen):.2f}, centred {mean_cosine(unseen - seen.mean(0)):.2f}")
    names, roles = sorted({*types, *dev_types}), sorted(set().union(*filled))
    kinds = [torch.tensor([[float(t == name) for name in names] for t in part]) for part in (types, dev_types)]
    marks = [torch.tensor([[float(role in f) for role in roles] for f in part]) for part in (filled, dev_filled)]
    right = linear_probe(seen, kinds[0], unseen).argmax(1) == kinds[1].argmax(1)
    print(f"A linear probe names the event's type for {right.float().mean():.0%}")
    # The prompt gives the type anyway, so only what the vector adds to each type's rates can help.
    rates = kinds[0].T @ marks[0] / kinds[0].sum(0).clamp(min=1)[:, None]
    surprise, dev_surprise = (mark - kind @ rates for mark, kind in zip(marks, kinds, strict=True))
    left = (dev_surprise - linear_probe(seen, surprise, unseen)).square().sum() / dev_surprise.square().sum()
    print(f"Beyond the type, it explains {1 - left:.0%} of the variance in which roles are filled")


def what_it_moves(extractor: Any, dev: list[Any]) -> None:
    config, generator = extractor.model.config, extractor.model.head.probes
    seen = defaultdict(list)

    def note(module: Any, inputs: Any, output: Any) -> None:
        real, rest = inputs[0].any(-1), module.norm(inputs[0])
        seen["Gate"].append(output[1][real])
        seen["Displacement over the anchor's length"].append(
            ((output[0] - rest).norm(dim=-1) / rest.norm(dim=-1))[real]
        )

    def arg_c() -> float:
        return 100 * lampeae.score(extractor(dev, errors="mark"), dev, heads=False)["arg_c"]["f1"]

    with generator.register_forward_hook(note):
        print(f"Arg-C with each event's own vector: {arg_c():.1f}")
    for name, parts in seen.items():
        low, middle, high = torch.cat(parts).quantile(torch.tensor([0.05, 0.5, 0.95]))
        print(f"{name}: median {middle:.3f}, from {low:.3f} to {high:.3f} for nine slots in ten")
    config.shuffle_prior = True
    print(f"Arg-C with another event's vector: {arg_c():.1f}")
    generator.step_size.data.zero_()
    print(f"Arg-C with no displacement: {arg_c():.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--train", required=True)
    parser.add_argument("--dev", required=True)
    parser.add_argument("--model", default="wikievents")
    args = parser.parse_args()
    train, dev = list(lampeae.read(args.train)), list(lampeae.read(args.dev))
    extractor = lampeae.load(args.model, device="cpu", prior="llm")
    extractor.processor.prior = CachedPrior(*extractor.model.config.prior_source)
    what_it_carries(extractor.processor, train, dev)
    what_it_moves(extractor, dev)


if __name__ == "__main__":
    main()
