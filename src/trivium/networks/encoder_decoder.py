"""The Transformer for translation: Marian, T5 and Flan-T5 are settings of it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from trivium.networks.embeddings import Embedding, RelativeBias, sinusoids
from trivium.networks.stack import Stack, StackConfig
from trivium.ops import Linear, Ops
from trivium.ops.interface import Candidates, Lookup, Table
from trivium.text.packing import Batch, Indices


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
        packing, stack = batch.packing, self.source.stack
        embedded = self.source.embed(batch.ids, packing.positions)
        bias = self.source.attention_bias(packing.longest)
        product, residual = stack.encode(ops, embedded, packing, bias=bias)
        _, encoded = ops.add_norm(product, residual, stack.last_norm, into=self.memory)
        memory = ops.remember(ops.linear(encoded, self.memory), skip=0, table=None, at=0)
        return CachedDecoding(self, ops, memory, Lookup(packing.rows, packing.lengths), max_steps)


class CachedDecoding:
    """Keys and values are written once and never moved: each row lists the ones that it sees.

    So beams share their source and their common past, and `select` only shuffles indices.
    """

    def __init__(
        self, network: EncoderDecoder, ops: Ops, memory: Table, source: Lookup, max_steps: int
    ) -> None:
        self._network, self._ops = network, ops
        self._memory, self._source = memory, source
        self._layers = list(network.target.stack.layers)
        self._bias = network.target.attention_bias(max_steps)
        self._tables: list[Table | None] = [None] * len(self._layers)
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

        entries = [*(layer.attention.project for layer in self._layers), head]
        embedded = target.embed(tokens, position)
        residual, x = ops.enter(embedded, target.stack.first_norm, into=entries[0])
        for i, layer in enumerate(self._layers):
            own, cross, feed_forward = layer.attention, layer.cross_attention, layer.feed_forward
            qkv = ops.linear(x, own.project)
            table = ops.remember(qkv, skip=heads.total_width, table=self._tables[i], at=at)
            self._tables[i] = table
            x = ops.attend_to(qkv, table, past, heads, self._bias, column=0, into=own.out)
            residual, x = ops.add_norm(
                ops.linear(x, own.out), residual, own.norm, into=cross.project
            )

            queries, column = ops.linear(x, cross.project), i * 2 * heads.total_width
            x = ops.attend_to(
                queries, self._memory, self._source, heads, None, column=column, into=cross.out
            )
            product = ops.linear(x, cross.out)
            residual, x = ops.add_norm(product, residual, cross.norm, into=feed_forward.up)

            product = feed_forward(ops, x)
            residual, x = ops.add_norm(product, residual, feed_forward.norm, into=entries[i + 1])
        return ops.best_tokens(ops.linear(x, head), k)
