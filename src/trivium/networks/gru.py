"""The recurrent translator (Cho et al. 2014), with or without attention (Bahdanau et al. 2015).

Attention comes after the decoder's GRU, not before it (Luong et al. 2015, section 3.1), so a
teacher-forced decoder runs over the whole sequence in one call.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from trivium.networks.embeddings import Embedding
from trivium.ops import Linear, Ops, TorchOps
from trivium.ops.dropout import NO_DROPOUT, Dropout
from trivium.ops.interface import Candidates
from trivium.ops.pytorch import take_rows, unpadded
from trivium.text.packing import Batch, Indices


@dataclass(frozen=True, kw_only=True)
class GruConfig:
    n_source_pieces: int
    n_target_pieces: int
    n_positions: int
    embedding_width: int
    encoder_width: int
    n_encoder_layers: int
    decoder_width: int
    n_decoder_layers: int
    bidirectional: bool
    attention: bool


class Memory(NamedTuple):
    """(sequences, longest, ...) What attention reads of the source."""

    keys: Tensor
    values: Tensor
    mask: Tensor


class AdditiveAttention(nn.Module):
    def __init__(self, source_width: int, width: int) -> None:
        super().__init__()
        self.key = nn.Linear(source_width, width, bias=False)
        self.query = nn.Linear(width, width)
        self.score = nn.Linear(width, 1, bias=False)

    def forward(self, states: Tensor, memory: Memory) -> Tensor:
        """(sequences, targets, sources) weights, which are zero on padding."""
        energies = (self.query(states)[:, :, None] + memory.keys[:, None]).tanh_()
        return self.score(energies)[..., 0].where(memory.mask[:, None], -torch.inf).softmax(-1)


class _Side(nn.Module):
    def __init__(
        self, n_pieces: int, embedding_width: int, width: int, n_layers: int, bidirectional: bool
    ) -> None:
        super().__init__()
        self.pieces = Embedding(n_pieces, embedding_width)
        self.gru = nn.GRU(
            embedding_width, width, n_layers, batch_first=True, bidirectional=bidirectional
        )

    def embed(self, ids: Indices) -> Tensor:
        """Scaled to unit variance: the table is small because it is also the output layer."""
        return self.pieces(ids) * self.gru.input_size**0.5


class GruTranslator(nn.Module):
    def __init__(self, config: GruConfig) -> None:
        super().__init__()
        self.config, self.max_tokens = config, config.n_positions
        width, state_width = config.embedding_width, config.decoder_width
        source_width = config.encoder_width * (2 if config.bidirectional else 1)
        self.source = _Side(
            config.n_source_pieces, width, config.encoder_width, config.n_encoder_layers,
            config.bidirectional,
        )  # fmt: skip
        self.bridge = nn.Linear(source_width, state_width, bias=False)
        self.target = _Side(
            config.n_target_pieces, width, state_width, config.n_decoder_layers, False
        )
        self.attention = AdditiveAttention(source_width, state_width) if config.attention else None
        mixed_width = state_width + source_width * config.attention
        self.mix = nn.Linear(mixed_width, width) if mixed_width != width else None
        self.head = Linear(width, config.n_target_pieces)
        self._output_dropout = NO_DROPOUT

    def set_dropout(self, encoder: float, decoder: float, output: float) -> None:
        self.source.gru.dropout, self.target.gru.dropout = encoder, decoder
        self._output_dropout = Dropout(output)

    def start(self, ops: Ops, batch: Batch, max_steps: int) -> "GruDecoding":
        return GruDecoding(self, ops, *self._encode(batch, NO_DROPOUT))

    def read_target(self, ops: TorchOps, source: Batch, target: Batch) -> tuple[Tensor, Linear]:
        state, memory = self._encode(source, ops.dropout)
        outputs, _, _ = self.advance(target.ids[target.packing.rows], state, memory)
        outputs = take_rows(unpadded(outputs, target.packing), target.read)
        return self._output_dropout(outputs) if self.training else outputs, self.head

    def attention_map(self, source: Batch, target: Batch) -> Tensor | None:
        return self.advance(target.ids[None], *self._encode(source, NO_DROPOUT))[2]

    def advance(
        self, ids: Indices, state: Tensor, memory: Memory | None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        """For (sequences, steps) ids: the head's inputs, the new state and the attention."""
        outputs, state = self.target.gru(self.target.embed(ids), state)
        weights = None
        if self.attention is not None and memory is not None:
            weights = self.attention(outputs, memory)
            outputs = torch.cat([outputs, weights @ memory.values], -1)
        return outputs if self.mix is None else self.mix(outputs).tanh(), state, weights

    def _encode(self, batch: Batch, dropout: Dropout) -> tuple[Tensor, Memory | None]:
        packing, config = batch.packing, self.config
        embedded = dropout(self.source.embed(batch.ids[packing.rows]))
        lengths = torch.from_numpy(packing.lengths)
        packed = pack_padded_sequence(embedded, lengths, batch_first=True, enforce_sorted=False)
        outputs, last = self.source.gru(packed)
        by_layer = last.unflatten(0, (config.n_encoder_layers, -1)).transpose(1, 2).flatten(2)
        # Counted from the top, each decoder layer starts from the encoder layer that it faces.
        extra = config.n_encoder_layers - config.n_decoder_layers
        state = self.bridge(by_layer[[max(i + extra, 0) for i in range(config.n_decoder_layers)]])
        if self.attention is None:
            return state, None
        values = pad_packed_sequence(outputs, batch_first=True)[0]
        mask = torch.from_numpy(packing.mask).to(values.device)
        return state, Memory(self.attention.key(values), values, mask)


class GruDecoding:
    def __init__(
        self, network: GruTranslator, ops: Ops, state: Tensor, memory: Memory | None
    ) -> None:
        self._network, self._ops, self._state, self._memory = network, ops, state, memory

    def step(self, tokens: Indices, k: int) -> Candidates:
        ops, head = self._ops, self._network.head
        outputs, self._state, _ = self._network.advance(tokens[:, None], self._state, self._memory)
        _, x = ops.enter(outputs[:, 0], None, into=head)
        return ops.best_tokens(ops.linear(x, head), k)

    def select(self, rows: Indices) -> None:
        self._state = take_rows(self._state.transpose(0, 1), rows).transpose(0, 1).contiguous()
        self._memory = self._memory and Memory(*(take_rows(x, rows) for x in self._memory))
