"""Learning a vocabulary of whole words.

A word keeps a mark for the space before it, so joining words gives back the text's own spacing.
"""

from collections.abc import Sequence
from pathlib import Path

from tokenizers import Regex, Tokenizer, decoders, normalizers, pre_tokenizers
from tokenizers.models import WordLevel
from tokenizers.processors import TemplateProcessing
from tokenizers.trainers import WordLevelTrainer

from trivium.translate.vocabularies import END, PADDING, TARGET_TOKENIZER, UNKNOWN

_LETTER = r"[\p{L}\p{N}\p{M}&&[^\p{Han}\p{Hiragana}\p{Katakana}]]"
_CLITIC = r"['’](?i:s|t|re|ve|ll|d|m)\b"
_WORD = rf"{_CLITIC}|▁?(?:{_LETTER}+(?:(?!{_CLITIC})['’](?={_LETTER}))?|[^▁])"


def write_words(
    folder: Path, sources: list[str], targets: list[str], *,
    size: int, min_count: int, joint: bool, lowercase: bool,
) -> tuple[int, int]:  # fmt: skip
    """The numbers of source and of target words."""
    sides = {"tokenizer.json": sources, TARGET_TOKENIZER: targets}
    sizes = []
    for file, texts in ({"tokenizer.json": sources + targets} if joint else sides).items():
        tokenizer = _learn(texts, size, min_count, lowercase)
        tokenizer.save(str(folder / file))
        sizes.append(tokenizer.get_vocab_size())
    return sizes[0], sizes[-1]


def _learn(texts: Sequence[str], size: int, min_count: int, lowercase: bool) -> Tokenizer:
    tokenizer = Tokenizer(WordLevel(unk_token=UNKNOWN))
    steps = [normalizers.NFC(), normalizers.Replace(Regex(r"\s+"), " "), normalizers.Strip()]
    tokenizer.normalizer = normalizers.Sequence(steps + [normalizers.Lowercase()] * lowercase)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Metaspace(), pre_tokenizers.Split(Regex(_WORD), "isolated")]
    )
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.post_processor = TemplateProcessing(f"$A {END}", special_tokens=[(END, 0)])
    trainer = WordLevelTrainer(
        vocab_size=size - 1,
        min_frequency=min_count,
        special_tokens=[END, UNKNOWN],
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.add_special_tokens([PADDING])
    return tokenizer
