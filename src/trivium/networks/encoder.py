"""BERT and its relatives, with a linear head on every token (Devlin et al. 2019)."""

from dataclasses import dataclass

from torch import Tensor, nn

from trivium.networks.embeddings import Embedding
from trivium.networks.stack import Stack, StackConfig
from trivium.ops import Ops
from trivium.text.packing import Batch


@dataclass(frozen=True, kw_only=True)
class EncoderConfig:
    stack: StackConfig
    n_pieces: int
    n_positions: int
    n_segments: int
    n_labels: int
    embedding_width: int
    first_position: int = 0
    """RoBERTa counts positions from just after its padding id."""


class Encoder(nn.Module):
    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.config = config
        self.max_tokens = config.n_positions - config.first_position
        width, hidden_width = config.embedding_width, config.stack.hidden_width
        self.pieces = Embedding(config.n_pieces, width)
        self.positions = Embedding(config.n_positions, width)
        self.segments = Embedding(config.n_segments, width) if config.n_segments else None
        self.widen = None
        if width != hidden_width:  # small ELECTRA models
            norm = nn.LayerNorm(width, config.stack.norm_eps)
            self.widen = nn.Sequential(norm, nn.Linear(width, hidden_width))
        self.stack = Stack(config.stack, first_norm=self.widen is None)
        self.head = nn.Linear(hidden_width, config.n_labels)  # tiny, so it stays in float32

    def forward(self, ops: Ops, batch: Batch) -> Tensor:
        """(rows in `batch.read`, labels)"""
        positions = batch.packing.positions + self.config.first_position
        embedded = self.pieces(batch.ids).add_(self.positions(positions))
        if self.segments is not None:
            embedded += self.segments(batch.segments.clip(max=self.config.n_segments - 1))
        if self.widen is not None:
            embedded = self.widen(embedded)
        product, residual = self.stack.encode(ops, embedded, batch.packing, read=batch.read)
        return self.head(ops.leave(product, residual, self.stack.last_norm))
