import json
import signal
import subprocess
import sys
import time

import pytest
import synthetic

from trivium.files import streams
from trivium.files.lines import TextFile
from trivium.tag.streams import TagStream


def start(*arguments):
    line = [sys.executable, "-m", "trivium", *map(str, arguments), "--precision", "fp32"]
    return subprocess.Popen(
        line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


@pytest.mark.parametrize(
    ("task", "kind", "arguments", "line"),
    [
        ("answer", "bert", ["--input", "-"], b'{"question": "Who?", "context": "The vet came."}\n'),
        ("tag", "bert", [], b"The vet came to Oslo.\n"),
        ("translate", "marian", [], b"The vet came\n"),
    ],
)
def test_a_pipe_is_answered_line_by_line_and_may_close(task, kind, arguments, line, tiny):
    with start(task, *arguments, "--model", tiny(kind, task), "--format", "jsonl") as process:
        for _ in range(2):
            process.stdin.write(line)
            process.stdin.flush()
            assert json.loads(process.stdout.readline())
        process.stdout.close()
        process.stdin.write(line)
        process.stdin.close()
        assert process.wait() == 0
        assert all(message.startswith(b"warning") for message in process.stderr)


def test_an_interrupted_job_keeps_its_finished_part(tiny, write, tmp_path):
    out = write("out.txt", "old")
    with start("translate", "--model", tiny("marian", "translate"), "-o", out) as process:
        process.stdin.write(b"1\n2\n")
        process.stdin.flush()
        while not any(draft.stat().st_size for draft in tmp_path.glob(".*.part")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
        assert b"Stopped after line 2" in process.stderr.read()
    assert (out.read_text(), (tmp_path / "out.partial.txt").read_text()) == ("old", "1\n2\n")


def test_a_stream_in_small_parts_reads_like_the_whole(write, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_CHARACTERS", 2000)
    for text in (synthetic.treebank(50), synthetic.entity_file(50)):
        parts = list(TagStream(TextFile(write("a.txt", text)), "auto", lines=False).parts())
        column = parts[0].find_column(None)
        assert len(parts) > 5
        assert (
            "".join(s for part in parts for s in part.with_tags(column, part.tags(column))) == text
        )

    text = "We met Mr.\nLi there.\n" * 200
    stretches = list(TagStream(TextFile(write("b.txt", text)), "auto", lines=False).texts())
    assert len(stretches) > 5
    assert all(text.startswith(own, at) and own.endswith("there.\n") for at, own in stretches)


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("The DT\ndog NN\nran VBD\n. .\n", "columns"),
        ("#Paris is lovely.\nSo am I\nGo on\n", "text"),
    ],
)
def test_spaced_columns_are_told_from_prose(text, format, write):
    assert TagStream(TextFile(write("a.txt", text)), "auto", lines=False).format == format
