"""A run's time, and how much of it training may have."""

import time

_TEARDOWN_SECONDS = 4.0
"""For the plot, the last messages and the exit."""
_SAVE_BYTES_PER_SECOND = 2e8
_EVALUATION_SHARE = 0.1


class Clock:
    """Counts from the start of the command, plus what earlier sittings of the run took."""

    def __init__(self, started: float, before: float = 0.0) -> None:
        self._origin = started - before

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._origin


class Budget:
    """Fits the schedule into the minutes, leaving time for the last evaluation and save."""

    def __init__(self, minutes: float, *, dev_tokens: int, model_bytes: int) -> None:
        self.seconds = 60 * minutes
        self._dev_tokens = dev_tokens
        self._saving = model_bytes / _SAVE_BYTES_PER_SECOND
        self._evaluating: float | None = None
        self._spent_evaluating = 0.0
        self._tokens, self._training = 0, 0.0

    def make_room(self, now: float) -> bool:
        """Whether the end had to move, for training to get a quarter of the time at least."""
        asked, self.seconds = self.seconds, max(self.seconds, now + self.seconds / 4)
        return self.seconds > asked

    def advance(self, done: float, *, now: float, took: float, n_tokens: int) -> float:
        """The share of the run that is done after a step: it got its share of the time left."""
        self._tokens += n_tokens
        self._training += took
        left = self.seconds - self._reserve() - now
        return 1.0 if left <= took else done + (1 - done) * took / (took + left)

    def evaluated(self, took: float) -> None:
        self._evaluating = max(took, self._evaluating or 0)
        self._spent_evaluating += took

    def affords_evaluation(self) -> bool:
        cost = self._evaluation_seconds()
        return self._spent_evaluating + 2 * cost <= _EVALUATION_SHARE * self.seconds

    def _evaluation_seconds(self) -> float:
        if self._evaluating is not None:
            return self._evaluating
        return 0.5 * self._dev_tokens * self._training / max(self._tokens, 1)

    def _reserve(self) -> float:
        reserve = 1.25 * self._evaluation_seconds() + self._saving + _TEARDOWN_SECONDS
        return min(reserve, self.seconds / 2)
