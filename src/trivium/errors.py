"""Faults that the user can put right. The command line prints them as one line."""


class TriviumError(Exception):
    """Base of every error that Trivium raises on purpose."""


class InputError(TriviumError, ValueError):
    """A file, a row or an option cannot be used as it is."""


class ModelError(TriviumError):
    """A model cannot be found, cannot be read, or does not do the job asked of it."""


class TrainingError(TriviumError):
    """A run cannot go on. Its last checkpoint and its best model are intact."""


class LineError(InputError):
    """A fault at a known line of a file."""

    line = 0
