"""The frozen LLM, and its vector for each event (Eq. 5).

The LLM belongs to no model or processor, which would save or copy it. This module loads it on first use.
"""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import (
    MODEL_FOR_MASKED_LM_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    AutoTokenizer,
)

from ...data.errors import LampeaeError
from ...hub.download import LLM, load_base
from ...text.windows import WordTokenizer

# Tokens per forward pass: enough to keep the matrix products efficient, few enough to bound memory.
BATCH_TOKENS = 1024
_CACHE_TOKENS = 4096
_CONTENT = "LAMPEAECONTENT"


class Request(NamedTuple):
    """The LLM's token ids for one event. Events with equal blocks share that block's key-value cache."""

    block: tuple[int, ...]
    instruction: tuple[int, ...]


@lru_cache(maxsize=1)
def _load_llm(name: str, revision: str | None, device: torch.device, is_encoder: bool) -> Any:
    # Half precision is several times slower on most CPUs, and its rounding depends on the batch.
    dtype = torch.float32 if device.type == "cpu" else "auto"
    auto_class = AutoModelForMaskedLM if is_encoder else AutoModelForCausalLM
    return load_base(auto_class, LLM, name, revision, dtype=dtype).base_model.to(device).eval()


def release_llm() -> None:
    """Free the LLM's memory. It is loaded again if it is needed."""
    _load_llm.cache_clear()


class Prior:
    """Turns spelt words into requests, and requests into vectors."""

    def __init__(self, name: str, revision: str | None = None) -> None:
        self.name = name
        self.revision = revision
        self.device = torch.device("cpu")
        self._template_caches: dict[torch.device, Any] = {}

    @cached_property
    def _words(self) -> WordTokenizer:
        return WordTokenizer(load_base(AutoTokenizer, LLM, self.name, self.revision))

    @cached_property
    def _config(self) -> Any:
        return load_base(AutoConfig, LLM, self.name, self.revision).get_text_config()

    @cached_property
    def _positions(self) -> int | None:
        return getattr(self._config, "max_position_embeddings", None)

    @cached_property
    def _is_encoder(self) -> bool:
        """Whether it is a model such as BERT, which reads in both directions and sums up in its first token."""
        return type(self._config) in MODEL_FOR_MASKED_LM_MAPPING and not getattr(self._config, "is_decoder", False)

    @cached_property
    def template(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The ids that the LLM's own template puts before and after a message: the paper's [CLS] and [SEP]."""
        tokenizer = self._words.tokenizer
        if self._is_encoder:
            return (tokenizer.cls_token_id,), (tokenizer.sep_token_id,)
        if not tokenizer.chat_template:
            return (() if tokenizer.bos_token_id is None else (tokenizer.bos_token_id,)), ()
        text = tokenizer.apply_chat_template(
            [{"role": "user", "content": _CONTENT}],
            add_generation_prompt=True,
            tokenize=False,
            # Some templates print today's date, which would change every vector overnight.
            date_string="1 Jan 2025",
            strftime_now=lambda pattern: "1 Jan 2025",
        )
        before, after = (tuple(tokenizer.encode(part, add_special_tokens=False)) for part in text.split(_CONTENT))
        return before, after

    def request(self, block: Sequence[str], instruction: Sequence[str]) -> Request:
        """Tokenise a block and an instruction, both given as spelt words."""
        before, after = self.template
        request = Request(tuple(self._words.ids(block)), (*self._words.ids(instruction), *after))
        length = len(before) + len(request.block) + len(request.instruction)
        if self._positions is not None and length > self._positions:
            raise LampeaeError(
                f"the LLM has {self._positions} positions and this event needs {length}; lower prior_block"
            )
        return request

    def __call__(self, requests: Sequence[Request]) -> list[Tensor]:
        """Return each request's vector (prior_size,), in float32 on the CPU."""
        vectors = dict(self.compute(requests))
        return [vectors[request] for request in requests]

    @torch.no_grad()
    def compute(self, requests: Sequence[Request]) -> Iterator[tuple[Request, Tensor]]:
        """Yield each distinct request with its vector. The template and each block are read once."""
        if requests and (self._is_encoder or not self._can_continue):
            for request in dict.fromkeys(requests):
                states = self._read([self.template[0] + request.block + request.instruction], None, [])
                yield request, _vector(states.last_hidden_state[0, 0 if self._is_encoder else -1])
            return
        # Blocks of one length need no padding, mask or position ids, so any causal LM reads them as it would alone.
        by_length: dict[int, dict[tuple[int, ...], list[Request]]] = defaultdict(lambda: defaultdict(list))
        for request in dict.fromkeys(requests):
            by_length[len(request.block)][request.block].append(request)
        for length, blocks in by_length.items():
            for batch in _batches(list(blocks), BATCH_TOKENS // length):
                cache = self._read(batch, self._template_cache(), [0] * len(batch)).cache
                asked = [(row, request) for row, block in enumerate(batch) for request in blocks[block]]
                yield from self._ask(asked, cache, length)

    def _ask(self, asked: list[tuple[int, Request]], cache: Any, length: int) -> Iterator[tuple[Request, Tensor]]:
        """Continue each (row of `cache`, request) with its instruction."""
        asked.sort(key=lambda pair: len(pair[1].instruction))
        longest = len(asked[-1][1].instruction)
        for batch in _batches(asked, min(BATCH_TOKENS // longest, _CACHE_TOKENS // length)):
            rows, requests = zip(*batch, strict=True)
            states = self._read([request.instruction for request in requests], cache, rows).last_hidden_state
            for request, state in zip(requests, states, strict=True):
                yield request, _vector(state[len(request.instruction) - 1])

    @cached_property
    def _can_continue(self) -> bool:
        """Recurrent layers, such as Mamba's, lose their state when several tokens follow a cache."""
        cache = self._template_cache() if self.template[0] else self._read([(0,)], None, []).cache
        return cache is not None and not any(cache.is_linear)

    def _template_cache(self) -> Any:
        if self.template[0] and self.device not in self._template_caches:
            self._template_caches[self.device] = self._read([self.template[0]], None, []).cache
        return self._template_caches.get(self.device)

    def _read(self, ids: Sequence[tuple[int, ...]], cache: Any, rows: Sequence[int]) -> Any:
        """Run the LLM on `ids`, each following its row of `cache`, which is left as it was."""
        if cache is not None:
            cache = copy.deepcopy(cache)
            cache.reorder_cache(torch.tensor(rows, device=self.device))
        # The model is causal, so padding on the right changes nothing before it.
        width = max(map(len, ids))
        padded = torch.tensor([row + row[-1:] * (width - len(row)) for row in ids], device=self.device)
        llm = _load_llm(self.name, self.revision, self.device, self._is_encoder)
        with torch.autocast(self.device.type, enabled=False):
            return llm(input_ids=padded, cache=cache, use_cache=True)


def _vector(state: Tensor) -> Tensor:
    # A view would keep the whole batch's states alive.
    return state.to("cpu", torch.float32, copy=True)


def _batches(items: list[Any], size: int) -> Iterator[list[Any]]:
    size = max(size, 1)
    return (items[start : start + size] for start in range(0, len(items), size))
