"""Options that several commands take."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import trivium
from trivium import settings
from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.files.memory import MemoryFile

_RUNNING = "Running the model"
_NOT_RECIPE_KEYS = (
    "columns data dev device documents encoding out overwrite plot precision recipe resume started "
    "steps task threads"
)

Task = Annotated[settings.Task, Argument(help="The job.")]
Labelled = Annotated[
    str, Argument(help="Labelled data; for translate, also the prefix of two files.")
]
Start = Annotated[
    str | None, Option(help="The model to start from: a folder or a Hugging Face id.")
]
Recipe = Annotated[str | None, Option(help="A named recipe or a TOML file; see trivium recipe.")]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one key of the recipe.")
]
Epochs = Annotated[float | None, Option(help="Passes over the data.")]
Minutes = Annotated[float | None, Option(help="Fit the whole run into this time.")]
Resume = Annotated[bool, Option("--resume", help="Go on with the run in --out.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the model that is in --out.")]
Seed = Annotated[int | None, Option(help="The same seed gives the same run.")]
File = Annotated[str | None, Argument(help="A file; standard input if it is - or left out.")]
FILE_OR_FOLDER = Argument(help="A file or a folder; standard input if it is - or left out.")
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Columns = Annotated[
    list[str] | None,
    Option(metavar="ROLE=NAME", help="What the data calls its columns, such as question=Frage."),
]
Documents = Annotated[
    list[str] | None, Option(help="A file or folder with the answers to questions without context.")
]
Passages = Annotated[
    int | None, Option(min=1, help="How many of the best-matching passages of the files to read.")
]
ReadAll = Annotated[bool, Option("--read-all", help="Read the files whole, however long it takes.")]
Text = Annotated[str | None, Option(help="The text itself, instead of a file.")]
Model = Annotated[str | None, Option(help="A folder or a Hugging Face id.")]
Output = Annotated[Path | None, Option("--output", "-o", help="Write to this file.")]
Encoding = Annotated[str, Option(help="The encoding of the input files.")]
Source = Annotated[str | None, Option("--from", help="The source language, such as fr.")]
Target = Annotated[str | None, Option("--to", help="The target language, such as en.")]
Beam = Annotated[
    int | None, Option(min=1, max=100, help="1 is greedy. The default is the checkpoint's.")
]
NoAnswer = Annotated[
    settings.NoAnswer, Option(help='Whether "no answer" may win; auto finds out if the model can.')
]
Column = Annotated[
    str | None,
    Option(help="The tag column: a number from 1, or upos, xpos, feats or ner in CoNLL-U."),
]
Device = Annotated[
    settings.Device, Option(help="auto takes a GPU if there is one.", rich_help_panel=_RUNNING)
]
Precision = Annotated[
    settings.Precision,
    Option(
        help="auto takes the fastest that passes a check against fp32.", rich_help_panel=_RUNNING
    ),
]
TrainingPrecision = Annotated[
    Literal["auto", "int8", "bf16", "fp32"],
    Option(help="That of the large products; auto takes the fastest.", rich_help_panel=_RUNNING),
]
Threads = Annotated[
    int | None, Option(min=1, help="CPU cores to use; all by default.", rich_help_panel=_RUNNING)
]


def recipe_changes(changes: list[str] | None, **named: Any) -> dict[str, Any]:
    """Each --set, with its value read as TOML or else as text, and the options that were given."""
    found: dict[str, Any] = {}
    for change in changes or ():
        key, equals, value = map(str.strip, change.partition("="))
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {change!r}")
        if key in _NOT_RECIPE_KEYS.split():
            raise InputError(f"`{key}` is an option of the command, not a key of the recipe")
        found[key] = value
        with suppress(tomllib.TOMLDecodeError):
            found[key] = tomllib.loads(f"value = {value}")["value"]
    return found | {key: value for key, value in named.items() if value is not None}


def column_names(given: list[str] | None) -> dict[str, str]:
    pairs = [pair.partition("=") for one in given or () for pair in re.split(r",(?=\s*\w+=)", one)]
    if not all(equals for _, equals, _ in pairs):
        raise InputError("--columns takes ROLE=NAME, such as question=Frage,answer=Antwort")
    return {role.strip().lower(): name for role, _, name in pairs}


def documents(
    paths: list[str] | None, encoding: str, passages: int | None, read_all: bool
) -> "trivium.Documents | None":
    amount: Any = {"passages": None} if read_all else {"passages": passages} if passages else {}
    return trivium.Documents(*paths, encoding=encoding, **amount) if paths else None


def input_file(file: str | None, text: str | None, encoding: str) -> TextFile:
    """The input of a command that takes FILE or --text."""
    if text is None:
        return TextFile(file or "-", encoding)
    if file is not None:
        raise InputError("give a file or --text, not both")
    return MemoryFile("--text", content=text.encode("utf-8", "surrogateescape"))
