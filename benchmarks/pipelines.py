"""`trivium.pipeline` against `transformers` 4, both in fp32, on real inputs.

Run `python -m benchmarks.pipelines PYTHON`, with the Python of an environment that has version 4.
"""

import argparse
import json
import subprocess
from typing import Any

import trivium
from benchmarks.printing import table
from benchmarks.workloads import DATA, WORKLOADS

_CALLS = {
    "distilbert": ("question-answering", {}),
    "tag": ("ner", {"aggregation_strategy": "simple"}),
    "beam": ("translation_en_to_fr", {}),
}
_THEIRS = """
import json, sys, transformers
task, model, inputs, keywords = json.load(sys.stdin)
size = 1 if task == "question-answering" else 16
results = transformers.pipeline(task, model)(inputs, batch_size=size, **keywords)
json.dump(results, sys.stdout, default=float)
"""


def compare(name: str, python: str, size: int) -> list[str]:
    (task, keywords), workload = _CALLS[name], WORKLOADS[name]
    examples = workload.examples(DATA)
    inputs = [given for given, _ in examples[:: len(examples) // size][:size]]
    if workload.task == "answer":
        inputs = [{"question": question, "context": context} for question, context in inputs]
    else:
        inputs = sorted((x if isinstance(x, str) else " ".join(x) for x in inputs), key=len)
    ours = trivium.pipeline(task, workload.model, precision="fp32")
    request = json.dumps([task, str(ours.predictor.checkpoint.folder), inputs, keywords])
    reply = subprocess.run(
        [python, "-c", _THEIRS], input=request, text=True, capture_output=True, check=True
    )
    pairs = list(zip(ours(inputs, **keywords), json.loads(reply.stdout), strict=True))
    different = [pair for pair in pairs if not _agree(*pair)]
    return [task, f"{len(pairs) - len(different)} of {len(pairs)}", json.dumps(different[:3])]


def _agree(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, list):
        return len(ours) == len(theirs) and all(map(_agree, ours, theirs))
    is_close = abs(ours.get("score", 0) - theirs.get("score", 0)) < 1e-3
    return is_close and ours | {"score": 0} == theirs | {"score": 0}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("names", nargs="*", default=list(_CALLS))
    parser.add_argument("--size", type=int, default=500)
    options = parser.parse_args()
    rows = (compare(name, options.python, options.size) for name in options.names)
    table(["pipeline", "the same", "first differences"], rows)
