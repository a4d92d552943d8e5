"""Learning subwords, and writing them as Marian's tokenizer files."""

import io
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import sentencepiece

from trivium.checkpoints.saving import write_json
from trivium.translate.vocabularies import END, PADDING, UNKNOWN

_N_BYTES = 256
_MAX_ALPHABET = 1000
"""In a larger one, the rarest characters are left to their bytes."""


def write_subwords(
    folder: Path, sources: list[str], targets: list[str], *, size: int, joint: bool, lowercase: bool
) -> tuple[int, int]:
    """The numbers of source and of target pieces."""
    rules = folder / "rules.tsv"
    rules.write_text("".join(_rules(lowercase)), encoding="utf-8")
    if joint:
        models = [_learn(sources + targets, size, rules)] * 2
    else:
        models = [_learn(texts, size, rules) for texts in (sources, targets)]
    rules.unlink()

    sizes = []
    for side, file, model in zip(
        ("source", "target"), ("vocab", "target_vocab"), models, strict=True
    ):
        (folder / f"{side}.spm").write_bytes(model)
        processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        pieces = [*map(processor.id_to_piece, range(len(processor))), PADDING]
        sizes.append(len(pieces))
        if side == "source" or not joint:
            write_json(folder / f"{file}.json", {piece: i for i, piece in enumerate(pieces)})
    return sizes[0], sizes[1]


def _learn(texts: Sequence[str], size: int, rules: Path) -> bytes:
    """Byte-pair encoding (Sennrich et al. 2016), which gives the same pieces on every run."""
    model, alphabet = io.BytesIO(), set().union(*texts)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=model,
        model_type="bpe",
        vocab_size=max(size, _N_BYTES + 2 * len(alphabet) + 8),
        hard_vocab_limit=False,
        byte_fallback=True,
        character_coverage=1.0 if len(alphabet) <= _MAX_ALPHABET else 0.9995,
        normalization_rule_tsv=str(rules),
        max_sentence_length=1 << 16,
        eos_id=0, eos_piece=END, unk_id=1, unk_piece=UNKNOWN, bos_id=-1,
        minloglevel=2,
    )  # fmt: skip
    return _without_path(model.getvalue())


def _without_path(model: bytes) -> bytes:
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    parsed = ModelProto.FromString(model)
    parsed.normalizer_spec.ClearField("normalization_rule_tsv")
    return parsed.SerializeToString()


def _rules(lowercase: bool) -> Iterator[str]:
    """Composed accents and plain spaces. The usual NFKC would also rewrite Chinese punctuation."""
    for char in map(chr, [*range(1, 0xD800), *range(0xE000, 0x10000)]):
        composed = unicodedata.normalize("NFC", char)
        plain = " " if char.isspace() else composed.lower() if lowercase else composed
        decomposed = [unicodedata.normalize("NFD", char)] if composed == char else []
        for spelling in sorted({char, *decomposed} - {plain}):
            codes = (" ".join(f"{ord(c):X}" for c in text) for text in (spelling, plain))
            yield "\t".join(codes) + "\n"
