"""The Transformer for translation: Marian, T5 and Flan-T5 are settings of it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from trivium.networks.embeddings import Embedding, RelativeBias, sinusoids
from trivium.networks.stack import Stack, StackConfig
from trivium.ops import Linear, Ops, TorchOps
from trivium.ops.interface import Candidates, Input, Lookup, Product, Table
from trivium.ops.pytorch import take_rows
from trivium.text.packing import Batch, Indices, Packing


@dataclass(frozen=True, kw_only=True)
class EncoderDecoderConfig:
    encoder: StackConfig
    decoder: StackConfig
    n_source_pieces: int
    n_target_pieces: int
    n_positions: int
    embedding_scale: float = 1.0
    n_buckets: int = 0
    """Buckets of relative position; with none, positions are sinusoids."""
    max_distance: int = 0


class Side(nn.Module):
    """The embeddings and layers of the source, or of the target."""

    def __init__(self, config: EncoderDecoderConfig, *, is_target: bool) -> None:
        super().__init__()
        stack = config.decoder if is_target else config.encoder
        n_pieces = config.n_target_pieces if is_target else config.n_source_pieces
        self.pieces = Embedding(n_pieces, stack.hidden_width)
        self.stack = Stack(stack, first_norm=stack.pre_norm, cross=is_target)
        self._scale = config.embedding_scale
        self.relative: RelativeBias | None = None
        if config.n_buckets:
            shape = config.n_buckets, stack.heads.count
            self.relative = RelativeBias(*shape, config.max_distance, causal=is_target)
        else:
            self._sinusoids = sinusoids(config.n_positions, stack.hidden_width)

    def embed(self, ids: Indices, positions: Indices | int) -> Tensor:
        embedded = self.pieces(ids) * self._scale
        if self.relative is None:
            embedded += torch.from_numpy(self._sinusoids[positions]).to(embedded.device)
        return embedded

    def attention_bias(self, reach: int) -> Tensor | None:
        return None if self.relative is None else self.relative(reach)


class EncoderDecoder(nn.Module):
    def __init__(self, config: EncoderDecoderConfig) -> None:
        super().__init__()
        self.config = config
        self.max_tokens = config.n_positions
        decoder = config.decoder
        self.source = Side(config, is_target=False)
        self.target = Side(config, is_target=True)
        # The source's keys and values for all decoder layers, in one product.
        memory_width = decoder.n_layers * 2 * decoder.heads.total_width
        self.memory = Linear(config.encoder.hidden_width, memory_width, bias=decoder.bias)
        self.head = Linear(decoder.hidden_width, config.n_target_pieces, bias=decoder.bias)

    def start(self, ops: Ops, batch: Batch, max_steps: int) -> "CachedDecoding":
        width = 2 * self.config.decoder.heads.total_width
        memories: list[Table] = [None] * self.config.decoder.n_layers
        for at, packing in batch.packing.split(ops.max_pass_tokens):
            product = self._encode(ops, batch.ids[at : at + packing.lengths.sum()], packing)
            for i, table in enumerate(memories):
                columns = range(i * width, (i + 1) * width)
                memories[i] = ops.remember(product, columns, table, at=at, room=len(batch.ids))
        source = Lookup(batch.packing.rows, batch.packing.lengths)
        return CachedDecoding(self, ops, memories, source, max_steps)

    def read_target(
        self, ops: TorchOps, source: Batch, target: Batch, maps: list[Tensor] | None = None
    ) -> tuple[Tensor, Linear]:
        """The head's inputs for whole targets at once. `maps` collects the cross-attention."""
        side, packing, heads = self.target, target.packing, self.config.decoder.heads
        memories = self._encode(ops, source.ids, source.packing).split(2 * heads.total_width, dim=1)
        bias = side.attention_bias(packing.longest)

        def behind(layer: int, qkv: Tensor, into: Linear) -> Tensor:
            return ops.attend_behind(qkv, packing, heads, bias)

        def across(layer: int, queries: Tensor, into: Linear) -> Tensor:
            if maps is not None:
                keys = memories[layer][:, : heads.total_width]
                q, k = (x.unflatten(1, (heads.count, -1)).transpose(0, 1) for x in (queries, keys))
                maps.append((q @ k.mT * heads.scale).softmax(-1))
            return ops.attend_across(queries, packing, memories[layer], source.packing, heads)

        embedded = side.embed(target.ids, packing.positions)
        states = side.stack.decode(ops, embedded, behind, across, into=self.head)
        return take_rows(states, target.read), self.head

    def attention_map(self, source: Batch, target: Batch) -> Tensor:
        """(1, targets, sources) for one pair."""
        maps: list[Tensor] = []
        self.read_target(TorchOps(), source, target, maps)
        return torch.cat(maps).mean(0, keepdim=True)

    def _encode(self, ops: Ops, ids: Indices, packing: Packing) -> Product:
        stack, embedded = self.source.stack, self.source.embed(ids, packing.positions)
        bias = self.source.attention_bias(packing.longest)
        product, residual = stack.encode(ops, embedded, packing, bias=bias)
        _, encoded = ops.add_norm(product, residual, stack.last_norm, into=self.memory)
        return ops.linear(encoded, self.memory)


class CachedDecoding:
    """Keys and values are written once and never moved: each row lists the ones that it sees.

    So beams share their source and their common past, and `select` only shuffles indices.
    """

    def __init__(
        self,
        network: EncoderDecoder,
        ops: Ops,
        memories: list[Table],
        source: Lookup,
        max_steps: int,
    ) -> None:
        self._network, self._ops = network, ops
        self._memories, self._source = memories, source
        self._bias = network.target.attention_bias(max_steps)
        self._tables: list[Table | None] = [None] * network.config.decoder.n_layers
        self._past = np.zeros((len(source.counts), 0), np.int64)
        self._n_written = 0

    def select(self, rows: Indices) -> None:
        self._source = Lookup(self._source.rows[rows], self._source.counts[rows])
        self._past = self._past[rows]

    def step(self, tokens: Indices, k: int) -> Candidates:
        ops, target, head = self._ops, self._network.target, self._network.head
        heads, position, at = target.stack.config.heads, self._past.shape[1], self._n_written
        self._n_written += len(tokens)
        self._past = np.column_stack([self._past, np.arange(at, self._n_written)])
        past = Lookup(self._past, np.full(len(tokens), position + 1))
        room = 2 * max(self._n_written, int(self._source.counts.sum()))
        columns = range(heads.total_width, 3 * heads.total_width)

        def behind(layer: int, qkv: Product, into: Linear) -> Input:
            table = ops.remember(qkv, columns, self._tables[layer], at=at, room=room)
            self._tables[layer] = table
            return ops.attend_to(qkv, table, past, heads, self._bias, into=into)

        def across(layer: int, queries: Product, into: Linear) -> Input:
            return ops.attend_to(
                queries, self._memories[layer], self._source, heads, None, into=into
            )

        x = target.stack.decode(ops, target.embed(tokens, position), behind, across, into=head)
        return ops.best_tokens(ops.linear(x, head), k)
