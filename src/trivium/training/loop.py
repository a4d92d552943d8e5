"""The training loop."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from trivium.errors import TrainingError
from trivium.runtime.engine import Engine
from trivium.text.packing import Indices
from trivium.training.batches import plan_epoch
from trivium.training.clock import Budget, Clock
from trivium.training.folder import RunFolder
from trivium.training.interrupts import Interrupts
from trivium.training.learner import Learner
from trivium.training.objective import Evaluation, Predict, Scoring
from trivium.training.schedules import rate_share
from trivium.training.state import Record, State
from trivium.training.watching import Watcher

_STEPS_PER_RECORD = 10


class _Interrupted(Exception):
    pass


class Loop:
    def __init__(
        self, learner: Learner, state: State, folder: RunFolder, watcher: Watcher, clock: Clock
    ) -> None:
        self.learner, self.state, self.folder = learner, state, folder
        self.watcher, self.clock = watcher, clock
        self.objective, self.recipe = learner.objective, learner.objective.recipe
        self.processes = learner.machine.processes
        self.budget: Budget | None = None
        if self.recipe.minutes:
            size = sum(weight.nbytes for weight in self.objective.parameters())
            self.budget = Budget(
                self.recipe.minutes, dev_tokens=self.objective.dev_tokens, model_bytes=size
            )
            if not state.step and self.budget.make_room(clock.seconds):
                watcher.say(
                    "Preparing took most of the minutes, so the run will end late", "yellow"
                )
        self._n_epochs = self.recipe.max_epochs if self.budget else self.recipe.epochs
        self._plan = plan_epoch(self.objective.lengths, self.recipe, state.epoch)
        self._last_checkpoint = clock.seconds
        self._interrupts = Interrupts()

    def run(self) -> None:
        with self._interrupts:
            try:
                with self.watcher.progress():
                    self._train()
            except _Interrupted:
                self._checkpoint()
                self.watcher.interrupted(self.state.step)
            else:
                self.state.seconds = self.clock.seconds
                self.processes.on_first(lambda: self.folder.finish(self.state))
                return
        raise TrainingError("the run was stopped; go on with --resume")

    def _train(self) -> None:
        state, recipe = self.state, self.recipe
        while True:
            evaluated = self._evaluate_if_due()
            if state.done >= 1 or 0 < recipe.patience <= state.n_worse:
                return
            is_old = self.clock.seconds - self._last_checkpoint > 60 * recipe.checkpoint_minutes
            views = self.processes.gather((is_old, self._interrupts.received))
            if any(signal for _, signal in views):
                raise _Interrupted
            if views[0][0] or (evaluated and state.step):
                self._checkpoint()
            self._step(self._plan[state.place])

    @property
    def _epochs_done(self) -> float:
        return self.state.epoch + self.state.place / len(self._plan)

    def _step(self, batches: list[Indices]) -> None:
        state, recipe, started = self.state, self.recipe, self.clock.seconds
        # At the middle of the step, so that neither the first nor the last has a rate of zero.
        middle = state.done + min(0.5 / len(self._plan) / self._n_epochs, (1 - state.done) / 2)
        rate = recipe.rate * rate_share(recipe.schedule, recipe.warmup, middle)
        loss = self.learner.update(batches, step=state.step, epoch=self._epochs_done, rate=rate)
        if middle > 1 - recipe.average:
            self.learner.add_to_average(state.n_averaged)
            state.n_averaged += 1
        state.losses.append(loss)
        state.step += 1
        state.place += 1
        if state.place == len(self._plan):
            state.epoch, state.place = state.epoch + 1, 0
            self._plan = plan_epoch(self.objective.lengths, recipe, state.epoch)

        now, done = self.clock.seconds, min(self._epochs_done / self._n_epochs, 1)
        n_tokens = sum(int(self.objective.lengths[batch].sum()) for batch in batches)
        if self.budget:
            timed = self.budget.advance(state.done, now=now, took=now - started, n_tokens=n_tokens)
            done = max(done, *self.processes.gather(timed))
        state.done = done
        if state.step % _STEPS_PER_RECORD == 0:
            state.records.append(self._record(state.losses[-_STEPS_PER_RECORD:]) | {"rate": rate})
        self.watcher.stepped(done, self._epochs_done, loss, n_tokens / (now - started))

    def _evaluate_if_due(self) -> bool:
        state, objective, budget = self.state, self.objective, self.budget
        point = int(state.done * self.recipe.evaluations + 1e-9)
        if point <= state.n_evaluated:
            return False
        if state.step:
            affordable = not budget or self.processes.gather(budget.affords_evaluation())[0]
            is_wanted = state.done >= 1 or affordable
        else:
            is_wanted = objective.starts_trained and objective.dev_tokens > 0
        if is_wanted and state.step and self.processes.count > 1:
            self._checkpoint()  # several processes cannot break off an evaluation
        if is_wanted:
            with self.learner.finished_weights():
                self._evaluate()
        state.n_evaluated = point
        return is_wanted

    def _evaluate(self) -> None:
        state, objective, machine = self.state, self.objective, self.learner.machine
        ops, started = machine.ops, self.clock.seconds
        engine = Engine(
            objective.network, ops, machine.precision, machine.device, machine.n_threads
        )
        evaluation = Evaluation({}, [])
        if objective.dev_tokens:
            evaluation = objective.evaluate(Scoring(engine, ops, self._map))
        if self.budget:
            self.budget.evaluated(self.clock.seconds - started)

        record = self._record(state.losses) | {"scores": evaluation.scores}
        score = evaluation.scores.get(objective.metric)
        # A tie goes to the later model, unless the earlier is the one that the user brought.
        is_best = score is None or not state.best or _beats(score, state.best, objective.metric)
        if is_best:
            self.processes.on_first(lambda: self.folder.save_model(objective, record))
            state.best = record
        state.n_worse = 0 if is_best else state.n_worse + 1
        state.records.append(record)
        state.losses = []
        self.processes.on_first(lambda: self.folder.save_metrics(state.records))
        self.watcher.evaluated(record, evaluation.shown, is_best=is_best)

    def _map(self, predict: Predict, items: Sequence[Any]) -> Iterator[Any]:
        for result in self.processes.map(predict, items):
            if self._interrupts.received and self.processes.count == 1:
                raise _Interrupted
            yield result

    def _record(self, losses: list[float]) -> Record:
        return {
            "step": self.state.step,
            "epoch": round(self._epochs_done, 4),
            "seconds": round(self.clock.seconds, 1),
            "loss": fmean(losses) if losses else None,
        }

    def _checkpoint(self) -> None:
        def save() -> None:
            self.folder.save_checkpoint(self.state, self.learner.tensors())
            self.folder.save_metrics(self.state.records)

        self.state.seconds = self.clock.seconds
        self.processes.on_first(save)
        self._last_checkpoint = self.clock.seconds


def _beats(score: float, best: Record, metric: str) -> bool:
    return score > best["scores"][metric] or (score == best["scores"][metric] and best["step"] > 0)
