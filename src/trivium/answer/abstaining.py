"""Whether a model can say "no answer". Checkpoints do not record it, so the model is asked."""

from collections.abc import Callable, Iterable

# A passage, a question that it answers, and one that it only seems to.
_PROBES = (
    ("The mill was built by Roth in 1820.", "Who built the mill?", "Who sold the mill in 1950?"),
    ("Otters eat fish and sleep in burrows.", "What do otters eat?", "What do badgers never eat?"),
    ("The ferry leaves Hull at noon.", "When does the ferry leave?", "When is the train due?"),
    ("Our clinic has twelve nurses.", "How many nurses are there?", "How many pilots were hurt?"),
    ("Mr Ito teaches physics in Lyon.", "Where does Mr Ito teach?", "Where was Mrs Park born?"),
    ("The treaty ended the war in 1648.", "When did the war end?", "When did the famine begin?"),
)  # fmt: skip


def can_abstain(answers: Callable[[list[tuple[str, str]]], Iterable[bool]]) -> bool:
    """True if, for at least half of the probes, it answers one question and declines the other."""
    pairs = [(question, passage) for passage, *questions in _PROBES for question in questions]
    answered = list(answers(pairs))
    told_apart = sum(a and not b for a, b in zip(answered[::2], answered[1::2], strict=True))
    return 2 * told_apart >= len(_PROBES)
