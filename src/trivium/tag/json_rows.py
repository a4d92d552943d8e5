"""JSON Lines with a sentence to a row, as `datasets` exports it: lists of words and of tags."""

from collections.abc import Collection

from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.files.records import json_rows
from trivium.files.tables import find_columns
from trivium.tag.data import Column, Row, WordFile

_NAMES = {
    "words": ("words", "tokens"),
    "tags": ("tags", "ner_tags", "labels", "upos", "pos_tags"),
}


class JsonWordFile(WordFile):
    """It can be read, for training and scoring, but not written back."""

    word_index, n_columns = 0, 2

    def __init__(self, file: TextFile) -> None:
        super().__init__(file, [])
        self.sentences = []
        for line, row in json_rows(file):
            words, tags = self._lists(line, row)
            if len(words) != len(tags):
                raise file.error(line, f"{len(words)} words and {len(tags)} tags")
            if not all(isinstance(cell, str) for cell in (*words, *tags)):
                raise file.error(line, "words and tags must be text; give labels by their names")
            if words:
                self.sentences.append(
                    [Row(line, [*pair]) for pair in zip(words, tags, strict=True)]
                )

    def find_column(self, wanted: Column | None, labels: Collection[str] = ()) -> Column:
        if str(wanted) not in ("None", "2"):
            raise InputError(f"in {self.file} the tags are chosen with --columns tags=NAME")
        return 2

    def _lists(self, line: int, row: object) -> tuple[list[str], list[str]]:
        if isinstance(row, dict):
            values, places = list(row.values()), find_columns(list(row), _NAMES, self.file.columns)
            match [values[i] for i in places.values()]:
                case [list(words), list(tags)]:
                    return words, tags
                case [list(words)] if all(isinstance(word, dict) for word in words):  # our output
                    return [w.get("text") for w in words], [w.get("tag") for w in words]
        raise self.file.error(line, "expected a list under `words` and one under `tags`")

    def _tag(self, row: Row, column: Column) -> str:
        return row.cells[1]

    def _retagged(self, content: str, column: Column, tag: str) -> str:
        raise InputError(f"{self.file} cannot be written back with new tags")
