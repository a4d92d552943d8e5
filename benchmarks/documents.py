"""Questions over documents. Run `python -m benchmarks.documents`."""

import argparse
import gzip
import json
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

import trivium
from benchmarks.printing import cpu_name, table
from benchmarks.workloads import DATA, WORKLOADS
from trivium.answer.data import Question, read_labelled
from trivium.answer.score import score_answers
from trivium.files.lines import TextFile


def papers(answerer: trivium.Answerer, size: int, folder: Path) -> Iterator[list[str]]:
    """COVID-QA, with each question put to its own paper's file."""
    questions = _spread(read_labelled(TextFile(DATA / "covid-qa/200423_covidQA.json.gz")), size)
    files = {
        text: folder / f"{i}.txt"
        for i, text in enumerate(dict.fromkeys(q.context for q in questions))
    }
    for text, path in files.items():
        path.write_text(str(text), encoding="utf-8")
    for name, amount in (("selected passages", {}), ("every window", {"passages": None})):
        started = time.perf_counter()  # indexing counts
        searched = {text: trivium.Documents(path, **amount) for text, path in files.items()}
        asked = (replace(q, context=searched[q.context]) for q in questions)
        answers = [result.answer for result in answerer.answer_many(asked)]
        seconds = (time.perf_counter() - started) / len(questions)
        yield [f"COVID-QA, {name}", f"{score_answers(questions, answers).f1:.2f}", f"{seconds:.2f}"]


def articles(answerer: trivium.Answerer, size: int, folder: Path) -> Iterator[list[str]]:
    """The SQuAD dev articles as one folder, asked one question at a time."""
    file = DATA / "squad/dev-v1.1.json.gz"
    for i, article in enumerate(json.loads(gzip.decompress(file.read_bytes()))["data"]):
        text = "\n\n".join(paragraph["context"] for paragraph in article["paragraphs"])
        (folder / f"{i}.txt").write_text(text, encoding="utf-8")
    questions, answers, seconds = _spread(read_labelled(TextFile(file)), size), [], []
    for question in questions:
        started = time.perf_counter()
        answers.append(answerer.answer(question.question, folder).answer)
        seconds.append(time.perf_counter() - started)
    times = f"{median(seconds):.2f} (first {seconds[0]:.2f}, slowest other {max(seconds[1:]):.2f})"
    yield ["48 SQuAD articles", f"{score_answers(questions, answers).f1:.2f}", times]


def _spread(questions: list[Question], size: int) -> list[Question]:
    return questions[:: len(questions) // size][:size]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=WORKLOADS["distilbert"].model)
    parser.add_argument("--papers", type=int, default=300, help="questions on COVID-QA")
    parser.add_argument("--articles", type=int, default=500, help="questions on SQuAD")
    options = parser.parse_args()
    loaded = trivium.Answerer(options.model, no_answer="off")
    loaded.warm_up()
    print(cpu_name(), options.model)
    with tempfile.TemporaryDirectory() as a, tempfile.TemporaryDirectory() as b:
        parts = (papers, options.papers, a), (articles, options.articles, b)
        rows = (row for part, size, at in parts if size for row in part(loaded, size, Path(at)))
        table(["documents", "F1", "seconds for a question"], rows)
