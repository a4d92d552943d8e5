"""Holders of parameters. They compute nothing; an `Ops` does that with them."""

import torch
from torch import nn


class Linear(nn.Module):
    def __init__(self, n_inputs: int, n_outputs: int, *, bias: bool = True) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(n_outputs, n_inputs))
        self.bias = nn.Parameter(torch.empty(n_outputs)) if bias else None


class Norm(nn.Module):
    """Layer normalisation, or with `rms` the kind that has no mean and no bias.

    With `pre`, the residual stream goes round the norm (Xiong et al. 2020, figure 1b).
    """

    def __init__(self, width: int, eps: float, *, rms: bool = False, pre: bool = False) -> None:
        super().__init__()
        self.eps = eps
        self.rms = rms
        self.pre = pre
        self.weight = nn.Parameter(torch.empty(width))
        self.bias = None if rms else nn.Parameter(torch.empty(width))
