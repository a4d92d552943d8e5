from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from trivium.settings import Task
from trivium.training.recipe import Recipe, Schedule


class TranslateRecipe(Recipe):
    task: ClassVar[Task] = "translate"

    model: str = ""
    """A translator to go on from, whose vocabulary and shape then hold; empty for a new one."""
    epochs: float = Field(0, ge=0)
    """Passes over the data, unless `minutes` is set; 0 chooses from the size of the data."""
    max_epochs: float = Field(40, gt=0)
    min_steps: int = Field(1000, ge=0)
    batch_tokens: int = Field(4096, ge=1)
    """Tokens in a batch, of sources and targets together, over all processes."""
    optimiser: Literal["adamw", "radam", "muon"] = "muon"
    rate: float = Field(5e-3, gt=0)
    """The peak learning rate."""
    schedule: Schedule = "linear"
    warmup: float = Field(0.05, ge=0, lt=1)
    beta2: float = Field(0.98, gt=0, lt=1)
    weight_decay: float = Field(0.1, ge=0)
    average: float = Field(0.1, ge=0, le=1)
    label_smoothing: float = Field(0.1, ge=0, lt=1)
    """The share of each target's probability that is spread over the vocabulary."""

    source: str = ""
    """The source language."""
    target: str = ""
    """The target language."""
    lowercase: bool = False
    """The model reads and writes lower case only, and is scored without regard to case."""
    max_length: int = Field(200, ge=1)
    """Pairs with more tokens than this on a side are dropped."""
    max_ratio: float = Field(0, ge=0)
    """Pairs with one side this many times longer than the other are dropped; 0 keeps all."""
    deduplicate: bool = False
    """Keep only the first of pairs that differ in nothing but case and spacing."""
    questions_only: bool = False
    """Keep only the opening question of pairs whose English side starts with a "Wh…?"."""
    held_out: int = Field(0, ge=0)
    """How many pairs become dev, when none is given; 0 for a tenth, and at most 2,000."""

    vocabulary: Literal["subwords", "words"] = "subwords"
    """subwords are learnt, and fall back to bytes; words leave rare words unknown."""
    pieces: int = Field(0, ge=0)
    """The largest size of the vocabulary; 0 chooses from the size of the data."""
    min_count: int = Field(2, ge=1)
    """How often a word must occur to be in a vocabulary of words."""
    source_vectors: str = ""
    """A fastText .vec or .bin file that the source embeddings start from."""
    target_vectors: str = ""
    """The same for the target."""

    architecture: Literal["transformer", "gru"] = "transformer"
    """transformer is saved as a Marian checkpoint."""
    width: int = Field(0, ge=0)
    """Of the embeddings, and of a Transformer's layers. Any size that is 0 is chosen for you."""
    encoder_layers: int = Field(0, ge=0)
    """Layers that read the source."""
    decoder_layers: int = Field(0, ge=0)
    """Layers that write the target. They cost the most, and a `model` can be cut to fewer."""
    heads: int = Field(0, ge=0)
    """A Transformer's attention heads."""
    inner_width: int = Field(0, ge=0)
    """Of a Transformer's feed-forward layers."""

    encoder_width: int = Field(0, ge=0)
    """Of a GRU encoder, in each direction."""
    decoder_width: int = Field(0, ge=0)
    """Of a GRU decoder."""
    bidirectional: bool = False
    """Whether a GRU encoder also reads backwards."""
    attention: bool = False
    """Whether a GRU decoder has additive attention over the source."""
    encoder_dropout: float = Field(0, ge=0, lt=1)
    """Between the layers of a GRU encoder. `dropout` is on its embeddings."""
    decoder_dropout: float = Field(0, ge=0, lt=1)
    """Between the layers of a GRU decoder."""
    output_dropout: float = Field(0, ge=0, lt=1)
    """Before a GRU's output layer."""
    forcing: Literal["always", "falling", "never"] = "always"
    """Whether the decoder reads the reference in training, or else its own predictions."""
    forcing_epochs: float = Field(3, gt=0)
    """With falling, the chance of reading the reference goes from 1 to 0 over this many epochs."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if 0 < self.max_ratio < 1 or 0 < self.pieces < 8:
            raise ValueError("`max_ratio` must be 0 or at least 1, and `pieces` 0 or at least 8")
        return self
