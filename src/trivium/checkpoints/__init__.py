"""Checkpoints in the Hugging Face layout: finding them, and reading them into the networks."""

from trivium.checkpoints.checkpoint import Checkpoint, ModelName, Task

__all__ = ["Checkpoint", "ModelName", "Task"]
