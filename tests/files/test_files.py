import gzip

import pytest

from trivium import InputError
from trivium.files.atomic import replacing
from trivium.files.lines import TextFile
from trivium.files.records import json_values


def test_only_a_line_feed_ends_a_line(write):
    path = write("a.txt.gz", gzip.compress("\ufeffa\u2028b\x85c\rd\r\n\ne".encode()))
    assert list(TextFile(path).lines()) == ["a\u2028b\x85c\rd\r\n", "\n", "e"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_an_error_with_a_hint(write, encoding):
    path = write("a.txt", "one\ncafé".encode(encoding))
    with pytest.raises(InputError, match=r"a.txt, line \d: character \d .* --encoding"):
        TextFile(path).read()
    assert TextFile(path, encoding).read() == "one\ncafé"


def test_json_values_know_their_lines(write):
    assert list(json_values(TextFile(write("a.json", '\n{\n"a": 1\n}\n\n[\n2]')))) == [
        (2, {"a": 1}),
        (6, [2]),
    ]
    with pytest.raises(InputError, match="line 4"):
        list(json_values(TextFile(write("b.json", '{\n\n"a": 1,\n"b" 2}'))))


def test_a_bad_json_line_does_not_stop_the_rest(write):
    bad, good = json_values(TextFile(write("a.jsonl", '{"a": \n{"a": 2}\n')))
    assert "line 1" in str(bad[1])
    assert good == (2, {"a": 2})


def test_a_failed_write_leaves_the_old_file(write):
    path = write("out.txt", "old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("new")
        raise KeyboardInterrupt
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
