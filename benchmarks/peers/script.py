"""What a user of `transformers` would write: `script TASK MODEL FILE`, with a JSON list a line."""

import json
import sys
from pathlib import Path

import torch
import transformers

_BATCH = 32
_KINDS = {"answer": "QuestionAnswering", "tag": "TokenClassification", "translate": "Seq2SeqLM"}


def main(task: str, name: str, file: str) -> None:
    model = getattr(transformers, f"AutoModelFor{_KINDS[task]}").from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    rows = [json.loads(line) for line in Path(file).read_text().splitlines()]
    rows.sort(key=lambda texts: sum(map(len, texts)))
    for first in range(0, len(rows), _BATCH):
        columns = map(list, zip(*rows[first : first + _BATCH], strict=True))
        inputs = tokenizer(
            *columns, padding=True, truncation=True, max_length=384, return_tensors="pt"
        )
        with torch.inference_mode():
            if task == "translate":
                print(tokenizer.batch_decode(model.generate(**inputs, max_new_tokens=300)))
            else:
                print(model(**inputs)[0].argmax(-1).tolist())


if __name__ == "__main__":
    main(*sys.argv[1:])
