"""The trial of an encoder, which differs between jobs only in how a sample is tokenised."""

from collections.abc import Callable, Sequence

import numpy as np

from trivium.networks.interface import TokenScorer
from trivium.ops import Ops
from trivium.runtime.loading import Trial
from trivium.runtime.samples import Sample
from trivium.text.packing import Batch, Tokens
from trivium.text.tokenizer import Tokenizer


def encoder_trial(
    tokenizer: Tokenizer, tokenise: Callable[[Sample, int], list[Tokens]], *, tolerance: float
) -> Trial:
    """`tokenise` also takes the most tokens that the network can read."""

    def logits(network: TokenScorer, ops: Ops, samples: Sequence[Sample]) -> np.ndarray:
        sequences = [
            tokens for sample in samples for tokens in tokenise(sample, network.max_tokens)
        ]
        return network(ops, Batch.pack(sequences)).cpu().numpy()

    return Trial(logits, tokenizer, tolerance)
