"""What the configuration of every architecture holds: backbone, schema, limits and provenance."""

from collections.abc import Iterable
from dataclasses import field
from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig

from ..data.errors import LampeaeError
from ..data.schema import Schema
from ..hub.remote_code import remote_code_entries
from .backbones import positions

FORMAT_VERSION = 2
# Room in the backbone's positions for a short trigger, its markers and the two special tokens.
_RESERVED = 16
# An encoder-only backbone reads the decoder's input after the text.
_RESERVED_FOR_DECODER = 64


class ExtractorConfig(PreTrainedConfig):
    """The base of every architecture's config.

    Attributes:
        backbone: the config of the pretrained model, kept as a dict.
        backbone_name: where the backbone's first weights came from.
        backbone_revision: their commit.
        fine_tuned: whether training started from another lampeae checkpoint, not from those weights.
        started_from: that checkpoint's name, unless it was a local folder.
        license: the Hub's id for the licence of the weights, if known.
        credits: the corpora and models that the weights come from, for the card.
        provenance: how the model was trained and what it scored on dev, for its card.
        scripts: the writing systems of the training text, such as "Latin", if known.
        schema: event types and roles, in the form of `Schema.to_dict`.
        window: subwords read on each side of the trigger.
        max_span: subwords in the longest argument.
        threshold: an argument is kept if its score is above this.
        fit_threshold: whether the end of training chooses the threshold on dev.
        calibration: the slope and intercept that turn the model's log-odds into those of being right, if fitted.
    """

    title: ClassVar[str]
    # What the names of the architecture's config, model and processor classes start with.
    class_prefix: ClassVar[str]
    default_backbone: ClassVar[str]
    # The settings that may be changed when a trained model is loaded.
    adjustable: ClassVar[tuple[str, ...]] = ("window", "max_span", "threshold")

    format_version: int = FORMAT_VERSION
    backbone: Any = field(default_factory=lambda: {"model_type": "bart"})
    backbone_name: str | None = None
    backbone_revision: str | None = None
    fine_tuned: bool = False
    started_from: str | None = None
    license: str | None = None
    credits: list[str] | None = None
    provenance: dict[str, Any] | None = None
    scripts: list[str] | None = None

    schema: Any = field(default_factory=dict)
    window: int = 32
    max_span: int = 16
    threshold: float = 0.5
    fit_threshold: bool = True
    calibration: list[float] | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        # A live config would be shared with its model, whose attention settings ours would then reset.
        if not isinstance(self.backbone, dict):
            self.backbone = self.backbone.to_dict()
        self.backbone = {key: value for key, value in self.backbone.items() if key not in ("_name_or_path", "dtype")}
        if hasattr(self.schema, "to_dict"):
            self.schema = self.schema.to_dict()
        # Trainer compares these with the tokenizer's.
        tokens = {key: self.backbone.get(key) for key in ("pad_token_id", "bos_token_id", "eos_token_id")}
        super().__post_init__(**{**tokens, **kwargs})
        self.check()

    @classmethod
    def backbone_for(cls, texts: Iterable[str]) -> str:
        """Return the backbone to train on `texts` where none is named."""
        return cls.default_backbone

    @property
    def uses_prior(self) -> bool:
        """Whether the model learns from a frozen LLM."""
        return False

    @property
    def reads_llm(self) -> bool:
        """Whether it needs that LLM for each event that it extracts."""
        return False

    @property
    def finds_triggers(self) -> bool:
        """Whether the model has a trigger head."""
        return False

    @property
    def takes_schema(self) -> bool:
        """Whether it can be given types and roles that it was not trained on."""
        return False

    @property
    def reads_as_written(self) -> bool:
        """Whether it reads a text with the text's own spacing and line breaks."""
        return False

    @property
    def judges_factuality(self) -> bool:
        """Whether it says of each event if it is asserted, negated or hypothetical."""
        return False

    @property
    def has_slots(self) -> bool:
        """Whether the schema's slots limit a role's arguments."""
        return True

    @property
    def widest_window(self) -> int:
        """The widest window that the backbone's positions allow."""
        backbone = self.build_backbone_config()
        room = positions(backbone) - _RESERVED - (0 if backbone.is_encoder_decoder else _RESERVED_FOR_DECODER)
        return room // 2

    def forget_fits(self, keep_distilled: bool = False) -> None:
        """Drop what was fitted to the finished weights, since they are trained further."""
        if self.calibration is not None and self.fit_threshold:
            self.threshold = type(self).threshold
        self.calibration = None

    def describe(self) -> dict[str, str]:
        """Return the architecture's own settings, as rows for the model card."""
        return {}

    def build_backbone_config(self) -> Any:
        """Return a new config object for the backbone."""
        return AutoConfig.for_model(**self.backbone)

    def build_schema(self) -> Schema:
        return Schema.from_dict(self.schema)

    def check(self) -> None:
        """Refuse settings that cannot work."""
        if self.format_version > FORMAT_VERSION:
            raise LampeaeError(
                f"this checkpoint has format version {self.format_version}, and this release reads up to "
                f"{FORMAT_VERSION}; upgrade lampeae"
            )
        self._check_positive("window", "max_span")
        self._check_probability("threshold")
        if self.calibration is not None and (len(self.calibration) != 2 or not self.calibration[0] > 0):
            raise LampeaeError(f"calibration must be a positive slope and an intercept, not {self.calibration!r}")
        widest = self.widest_window
        if self.window > widest:
            raise LampeaeError(f"window is {self.window}, but the backbone has room for {widest} subwords on each side")

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), **remote_code_entries(self.class_prefix)}

    def _check_positive(self, *names: str) -> None:
        for name in names:
            if not isinstance(getattr(self, name), int) or getattr(self, name) < 1:
                raise LampeaeError(f"{name} must be a positive integer, not {getattr(self, name)!r}")

    def _check_probability(self, name: str) -> None:
        if not isinstance(getattr(self, name), int | float) or not 0 <= getattr(self, name) <= 1:
            raise LampeaeError(f"{name} must be between 0 and 1, not {getattr(self, name)!r}")

    def _check_choice(self, name: str, *choices: str) -> None:
        if getattr(self, name) not in choices:
            raise LampeaeError(f"{name} must be {' or '.join(map(repr, choices))}, not {getattr(self, name)!r}")
