"""Answer questions from documents, tag words and translate."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trivium.answer.documents.collection import Documents as Documents
    from trivium.answer.predictor import Answerer as Answerer
    from trivium.answer.results import Answer as Answer
    from trivium.answer.results import Candidate as Candidate
    from trivium.answer.results import Refusal as Refusal
    from trivium.api.check import check as check
    from trivium.api.downloads import download as download
    from trivium.api.evaluate import evaluate as evaluate
    from trivium.api.export import export as export
    from trivium.api.pipelines import pipeline as pipeline
    from trivium.api.shrink import shrink as shrink
    from trivium.api.train import Run as Run
    from trivium.api.train import find_lr as find_lr
    from trivium.api.train import train as train
    from trivium.errors import InputError as InputError
    from trivium.errors import ModelError as ModelError
    from trivium.errors import TrainingError as TrainingError
    from trivium.errors import TriviumError as TriviumError
    from trivium.tag.predictor import Tagger as Tagger
    from trivium.tag.results import Entity as Entity
    from trivium.tag.results import Sentence as Sentence
    from trivium.tag.results import Word as Word
    from trivium.translate.predictor import Translator as Translator
    from trivium.translate.results import Translation as Translation

# Each name is imported on first use, so that `trivium --help` does not wait for PyTorch.
_NAMES = {
    "answer.documents.collection": ["Documents"],
    "answer.predictor": ["Answerer"],
    "answer.results": ["Answer", "Candidate", "Refusal"],
    "api.check": ["check"],
    "api.downloads": ["download"],
    "api.evaluate": ["evaluate"],
    "api.export": ["export"],
    "api.pipelines": ["pipeline"],
    "api.shrink": ["shrink"],
    "api.train": ["Run", "find_lr", "train"],
    "errors": ["InputError", "ModelError", "TrainingError", "TriviumError"],
    "tag.predictor": ["Tagger"],
    "tag.results": ["Entity", "Sentence", "Word"],
    "translate.predictor": ["Translator"],
    "translate.results": ["Translation"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'trivium' has no attribute {name!r}")
    return getattr(import_module(f"trivium.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
