"""The configuration of a LAMPEAE model: its architecture and its prior."""

import os
from collections.abc import Iterable
from typing import ClassVar

from ...data.corpus import SPANS
from ...data.errors import LampeaeError
from ...hub.card import source_name
from ...hub.download import GATHERED_PRIOR
from ...text.writing_systems import foreign_script
from ..backbones import check_decodes
from ..config import ExtractorConfig

MULTILINGUAL_BACKBONE = "FacebookAI/xlm-roberta-base"
DEFAULT_PRIOR = "HuggingFaceTB/SmolLM2-135M-Instruct"
DISTILLED_SIZE = 64
JOINT_BACKBONE = "deepset/roberta-base-squad2"
# What a new model with the joint reader has, unless it is told otherwise.
JOINT_DEFAULTS = {"selector": "free", "anchors": "static"}


class LampeaeConfig(ExtractorConfig):
    """Configures `LampeaeForArgumentExtraction` and `LampeaeProcessor`. `ExtractorConfig` has the other attributes.

    Attributes:
        reader: the first stage. "decoder" reads the prompt in the backbone's decoder. "joint" reads prompt and
            text together in an encoder, and takes any schema.
        selector: the last stage. "slots" gives each slot one span or none, and "free" gives a role any number.
        spans: whether the joint reader is asked for each argument's whole "phrase" or for its "head".
        learnt_spans: those of the two that it has been trained on.
        shared_spans: whether the free selector may give one span several roles.
        open_triggers: whether the joint reader has a head that proposes triggers of any type.
        factuality: whether the joint reader has been trained to judge factuality.
        token_states: "encoder", or "decoder" to pass the text through the decoder too, as PAIE does.
        anchors: "dynamic", or "static" for PAIE's architecture, which needs no LLM.
        prior: where extraction gets an event's context from: the "llm", or the network "distilled" from it.
        distilled_size: that network's hidden size, or 0 if there is none.
        distilled: whether it has been fitted to these weights.
        prior_name: the frozen causal LM, or for the ablation an encoder such as BERT.
        prior_revision: its commit.
        prior_size: its hidden size.
        prior_block: the most words of text that the LLM reads for an event.
        instruction: "specific" to the event, or for the ablation "generic".
        shuffle_prior: the ablation in which each event gets the vector of another that is processed with it.
        fusion: how the context moves an anchor: by "projection" (Eq. 7), or for the ablation "cross_attention".
        hyper_size: the hypernetwork's hidden size.
        rank: the rank r of the generated projection.
        gate: whether the static anchor's uncertainty scales the displacement.
        output_gate: whether each extracted argument has its slot's `gate`.
        step_size: the first value of the learned alpha (Eq. 8).
        head_dropout: dropout on the bottleneck's output and on the trigger head's input.
        orthogonality_weight: lambda 1 (Eq. 15).
        magnitude_weight: lambda 2 (Eq. 15).
        magnitude_radius: delta (Eq. 14).
        trigger_types: the types that the trigger head scores, in its order. None if there is no such head.
        trigger_threshold: a trigger is kept if its score is above this.
        trigger_weight: the weight of the trigger head's loss.
    """

    model_type = "lampeae"
    title: ClassVar[str] = "LAMPEAE"
    class_prefix: ClassVar[str] = "Lampeae"
    default_backbone: ClassVar[str] = "facebook/bart-base"
    adjustable: ClassVar[tuple[str, ...]] = (
        *ExtractorConfig.adjustable,
        "trigger_threshold",
        "prior",
        "output_gate",
        "spans",
    )
    keys_to_ignore_at_inference = [  # noqa: RUF012
        "log_odds",
        "probabilities",
        "start_logits",
        "end_logits",
        "gate",
        "span_loss",
        "orthogonality_loss",
        "magnitude_loss",
        "trigger_loss",
        "event_log_odds",
        "factuality_logits",
        "event_loss",
        "factuality_loss",
    ]

    reader: str = "decoder"
    selector: str = "slots"
    spans: str = "phrase"
    learnt_spans: list[str] | None = None
    shared_spans: bool = False
    open_triggers: bool = False
    factuality: bool = False
    token_states: str = "encoder"
    anchors: str = "dynamic"
    prior: str = "llm"
    distilled_size: int = 0
    distilled: bool = False
    prior_name: str = DEFAULT_PRIOR
    prior_revision: str | None = None
    prior_size: int = 576
    prior_block: int = 48
    instruction: str = "specific"
    shuffle_prior: bool = False
    fusion: str = "projection"
    hyper_size: int = 64
    rank: int = 8
    gate: bool = True
    output_gate: bool = False
    step_size: float = 0.1
    head_dropout: float = 0.1

    orthogonality_weight: float = 0.01
    magnitude_weight: float = 0.1
    magnitude_radius: float = 2.0

    trigger_types: list[str] | None = None
    trigger_threshold: float = 0.3
    trigger_weight: float = 0.25

    @classmethod
    def backbone_for(cls, texts: Iterable[str]) -> str:
        # BART has read only English, and spells other scripts byte by byte.
        return MULTILINGUAL_BACKBONE if foreign_script(" ".join(texts), ["Latin"]) else cls.default_backbone

    @property
    def uses_prior(self) -> bool:
        return self.anchors == "dynamic"

    @property
    def reads_llm(self) -> bool:
        return self.uses_prior and self.prior == "llm"

    @property
    def trigger_head(self) -> str | None:
        """The kind of trigger head: "fixed" for an output per type, "open" for any type, or None."""
        return "open" if self.open_triggers else "fixed" if self.trigger_types else None

    @property
    def takes_schema(self) -> bool:
        return self.reader == "joint"

    @property
    def reads_as_written(self) -> bool:
        return self.reader == "joint"

    @property
    def judges_factuality(self) -> bool:
        return self.factuality

    @property
    def has_slots(self) -> bool:
        return self.selector == "slots"

    @property
    def finds_triggers(self) -> bool:
        return self.trigger_head is not None

    @property
    def loss_weights(self) -> dict[str, float]:
        """The weight of each term of the objective (Eq. 15). A model has only the terms of its own stages."""
        return {
            "span_loss": 1.0,
            "orthogonality_loss": self.orthogonality_weight,
            "magnitude_loss": self.magnitude_weight,
            "trigger_loss": self.trigger_weight,
            "event_loss": 2.0,
            "factuality_loss": 1.0,
        }

    @property
    def prior_source(self) -> tuple[str, str | None]:
        """The name and revision to load the LLM by. A copy in the checkpoint's own folder comes first."""
        gathered = os.path.join(self.name_or_path, GATHERED_PRIOR)
        if self.name_or_path and os.path.isfile(os.path.join(gathered, "config.json")):
            return os.path.abspath(gathered), None
        return self.prior_name, self.prior_revision

    def forget_fits(self, keep_distilled: bool = False) -> None:
        super().forget_fits()
        if not keep_distilled:
            self.prior, self.distilled = "llm", False

    def describe(self) -> dict[str, str]:
        if not self.uses_prior:
            return {"Prior": "none (static anchors)"}
        distilled = "" if self.reads_llm else ", distilled: extraction does not load it"
        return {"Prior": source_name(self.prior_name, self.prior_revision) + distilled}

    def check(self) -> None:
        super().check()
        self._check_choice("reader", "decoder", "joint")
        self._check_choice("selector", "slots", "free")
        self._check_choice("spans", *SPANS)
        backbone = self.build_backbone_config()
        if self.reader == "joint" and backbone.is_encoder_decoder:
            raise LampeaeError(
                f"the joint reader needs an encoder such as RoBERTa, not a {backbone.model_type!r} model"
            )
        if self.reader != "joint":
            check_decodes(backbone)
        self._check_choice("token_states", "encoder", "decoder")
        self._check_choice("anchors", "dynamic", "static")
        self._check_choice("prior", "llm", "distilled")
        self._check_choice("instruction", "specific", "generic")
        self._check_choice("fusion", "projection", "cross_attention")
        self._check_probability("trigger_threshold")
        if self.distilled_size < 0:
            raise LampeaeError(f"distilled_size must be 0 or more, not {self.distilled_size}")
        if self.prior == "distilled" and not self.distilled:
            raise LampeaeError("this model has no distilled prior; `lampeae train` fits one to dynamic anchors")
        if self.output_gate and not self.uses_prior:
            raise LampeaeError("output_gate needs dynamic anchors, as in the model 'wikievents', and these are static")
        self._check_positive("prior_size", "prior_block", "hyper_size", "rank")
        if self.token_states == "decoder" and not backbone.is_encoder_decoder:
            raise LampeaeError("token_states can be 'decoder' only with an encoder-decoder backbone")
