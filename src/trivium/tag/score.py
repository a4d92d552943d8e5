"""Word accuracy, and precision, recall and F1 over whole entities."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from trivium.errors import InputError
from trivium.tag.data import WordFile
from trivium.tag.entities import IOB2, Scheme, are_entity_tags, chunks, labels_of

Tags = Sequence[Sequence[str]]
MATCHING = "exact span and label; an I- tag that continues nothing starts an entity (conlleval)"


@dataclass(frozen=True)
class TagScores:
    count: int
    accuracy: float
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    matching: str | None = None
    """These four only for entity tags."""


def score_tags(gold: Tags, predicted: Tags) -> TagScores:
    if not are_entity_tags(tag_set(gold)):
        return TagScores(*_accuracy(gold, predicted))

    wanted, found = ([chunks(tags) for tags in side] for side in (gold, predicted))
    n_right = sum(len(set(a) & set(b)) for a, b in zip(wanted, found, strict=True))
    n_wanted, n_found = sum(map(len, wanted)), sum(map(len, found))
    return TagScores(
        *_accuracy(*in_one_scheme(gold, predicted)),
        precision=100 * n_right / max(n_found, 1),
        recall=100 * n_right / max(n_wanted, 1),
        f1=200 * n_right / max(n_wanted + n_found, 1),
        matching=MATCHING,
    )


def in_one_scheme(gold: Tags, predicted: Tags) -> tuple[Tags, Tags]:
    """One entity has different tags in different schemes, and that is no error."""
    differ = Scheme.of(tag_set(gold)) != Scheme.of(tag_set(predicted))
    if are_entity_tags(tag_set(gold)) and (differ or is_iob1(gold)):
        gold, predicted = ([IOB2.spell(chunks(t), len(t)) for t in x] for x in (gold, predicted))
    return gold, predicted


def tag_set(tags: Tags) -> set[str]:
    return {tag for sentence in tags for tag in sentence}


def require_common_labels(gold: Collection[str], predicted: Collection[str], names: str) -> None:
    """Refuse tags from different inventories, which would score 0 for no fault of the model."""
    ours, theirs = labels_of(gold) - {"_"}, labels_of(predicted) - {"_"}
    one_has_no_entities = are_entity_tags({*gold, *predicted}) and not (ours and theirs)
    if not ours & theirs and not one_has_no_entities:
        shown = (", ".join(sorted(side)[:6]) or "none" for side in (ours, theirs))
        raise InputError("{} have no label in common ({} against {})".format(names, *shown))


def require_same_words(gold: WordFile, predicted: WordFile) -> None:
    """Spelling may differ, as tools change it; the number of words in each sentence may not."""
    counts = [sum(map(len, side.sentences)) for side in (gold, predicted)]
    for ours, theirs in zip(gold.sentences, predicted.sentences, strict=False):
        if len(ours) != len(theirs):
            raise InputError(
                f"{gold.file} has {counts[0]} words and {predicted.file} has {counts[1]}; their "
                f"sentences first differ in length at lines {ours[0].line} and {theirs[0].line}"
            )
    if counts[0] != counts[1]:
        raise InputError(f"{gold.file} has {counts[0]} words and {predicted.file} has {counts[1]}")
    if 2 * _accuracy(gold.words(), predicted.words())[1] < 100:
        raise InputError(f"{gold.file} and {predicted.file} do not hold the same words")


def _accuracy(gold: Tags, predicted: Tags) -> tuple[int, float]:
    sentences = zip(gold, predicted, strict=True)
    right = [a == b for pair in sentences for a, b in zip(*pair, strict=True)]
    return len(right), 100 * sum(right) / len(right)


def is_iob1(tags: Tags) -> bool:
    starts = [sentence[chunk.first][0] for sentence in tags for chunk in chunks(sentence)]
    return 2 * starts.count("I") > len(starts)
