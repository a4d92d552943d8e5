"""The few fused operations that every network is written against."""

from trivium.ops.interface import Activation, Heads, Ops
from trivium.ops.layers import Linear, Norm
from trivium.ops.pytorch import TorchOps

__all__ = ["Activation", "Heads", "Linear", "Norm", "Ops", "TorchOps"]
