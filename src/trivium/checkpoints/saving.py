"""Writing a trained model as a plain Hugging Face folder, with `trivium.json` beside it."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path
from typing import Any

from safetensors.torch import save_file
from torch import Tensor

from trivium.checkpoints._foreign_names import Layout
from trivium.checkpoints.checkpoint import MODEL_FORMAT, OWN_FILE, Checkpoint
from trivium.settings import Task

_TOKENIZER_FILES = (
    "tokenizer.json",
    "target_tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.txt",
    "vocab.json",
    "target_vocab.json",
    "merges.txt",
    "source.spm",
    "target.spm",
    "spiece.model",
    "spm.model",
    "sentencepiece.bpe.model",
)
MODEL_FILES = (
    *_TOKENIZER_FILES,
    "generation_config.json",
    "model.safetensors.index.json",
    "splitter.safetensors",
)
"""Files that would change how a model is read, if an earlier one left them in its folder."""
_PIPELINES = {"answer": "question-answering", "tag": "token-classification"}


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


def write_weights(folder: Path, weights: dict[str, Tensor], layout: Layout) -> None:
    """Under their foreign names. Of weights that are tied, only the first is written."""
    stored: dict[str, Tensor] = {}
    for name, weight in weights.items():
        sources = layout.sources(name)
        weight = weight.detach().cpu()
        weight = weight / layout.scales[name] if name in layout.scales else weight
        for source, part in zip(sources, weight.chunk(len(sources)), strict=True):
            stored[layout.saved_as.get(source, source)] = part.clone() if sources[1:] else part
    if "final_logits_bias" in stored:
        stored["final_logits_bias"] = stored["final_logits_bias"][None]
    save_file(stored, folder / "model.safetensors", {"format": "pt"})


def copy_tokenizer(checkpoint: Checkpoint, folder: Path) -> None:
    for name in _TOKENIZER_FILES:
        if (checkpoint.folder / name).exists():
            shutil.copyfile(checkpoint.folder / name, folder / name)


def write_description(
    folder: Path, task: Task, recipe: dict[str, Any], record: dict[str, Any], own: dict[str, Any]
) -> None:
    """`trivium.json` and the model card. Neither holds any of the user's text or paths."""
    base = recipe["model"]
    is_local = bool(base) and Path(base).expanduser().is_dir()
    base = Path(base).expanduser().resolve().name if is_local else base
    description = {
        "format": MODEL_FORMAT,
        "trivium": version("trivium"),
        "task": task,
        **own,
        "step": record["step"],
        "scores": record["scores"],
        "recipe": {k: Path(v).name if k.endswith("_vectors") else v for k, v in recipe.items()}
        | {"model": base},
    }
    write_json(folder / OWN_FILE, description)

    header = [f"pipeline_tag: {_PIPELINES.get(task, 'translation')}", "tags: [trivium]"]
    header += [f"base_model: {base.partition('@')[0]}"] if base and not is_local else []
    scores = [f"| {k} | {v:.2f} |" for k, v in record["scores"].items() if isinstance(v, float)]
    table = ["| score | on dev |", "| --- | --- |", *scores]
    card = [
        "\n".join(["---", *header, "---"]),
        f"# A model for `trivium {task}`",
        f"Trained from {f'`{base}`' if base else 'scratch'} for {record['step']} steps. "
        f"The recipe is in `{OWN_FILE}`.",
        "\n".join(table) if scores else "It was trained without a dev set, and has no scores.",
        "The dev set also chose this model, so expect a little less on new data." * bool(scores),
    ]
    (folder / "README.md").write_text("\n\n".join(card).rstrip() + "\n", encoding="utf-8")
