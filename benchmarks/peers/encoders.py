"""Encoder peers, timed on the network alone, with length-sorted batches and a stream per core."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import local
from typing import Any

import numpy as np

from benchmarks.contenders import Run, Work
from trivium.text.packing import Batch, Tokens, group_by_length

Inputs = dict[str, np.ndarray]
_BATCH_TOKENS = (1, 256, 512, 1024, 2048)
_NAMES = ["input_ids", "attention_mask"]


def _padded(sequences: list[Tokens]) -> Inputs:
    batch = Batch.pack(sequences)
    rows, mask = batch.packing.rows, batch.packing.mask
    return dict(zip(_NAMES, (batch.ids[rows], mask.astype(np.int64)), strict=True))


def _set_ups(name: str, infer: Callable[[Inputs], Any], work: Work) -> Iterator[tuple[str, Run]]:
    spread: Any = map if work.lone else ThreadPoolExecutor(work.n_threads).map

    def run(batch_tokens: int, sequences: list[Tokens]) -> list[np.ndarray]:
        batches = group_by_length([len(s.ids) for s in sequences], max_tokens=batch_tokens)
        outputs = spread(lambda batch: infer(_padded([sequences[i] for i in batch])), batches)
        logits = {
            i: row
            for b, out in zip(batches, outputs, strict=True)
            for i, row in zip(b, out, strict=True)
        }
        return [logits[i][tokens.read] for i, tokens in enumerate(sequences)]

    for batch_tokens in _BATCH_TOKENS[: 1 if work.lone else None]:
        size = "batches of one" if batch_tokens == 1 else f"{batch_tokens}-token batches"
        yield f"{name}, {size}", partial(run, batch_tokens)


def _torch_model(work: Work, **options: Any) -> Any:
    """The checkpoint as a module from ids and mask to one tensor of logits."""
    import torch
    import transformers

    class Logits(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            kind = "QuestionAnswering" if work.task == "answer" else "TokenClassification"
            self.model = getattr(transformers, f"AutoModelFor{kind}").from_pretrained(
                work.folder, **options
            )

        def forward(self, input_ids: Any, attention_mask: Any) -> Any:
            out = self.model(input_ids=input_ids, attention_mask=attention_mask)
            return out[0] if work.task == "tag" else torch.stack([out[0], out[1]], -1)

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return Logits().eval().requires_grad_(False)


def _example(work: Work) -> tuple[Any, ...]:
    import torch

    ordered = sorted(work.sequences[:50], key=lambda tokens: len(tokens.ids))
    return tuple(map(torch.from_numpy, _padded([ordered[0], ordered[-1]]).values()))


class Transformers:
    name = "transformers"

    def convert(self, work: Work, folder: Path) -> None:
        pass

    def set_ups(self, work: Work, folder: Path) -> Iterator[tuple[str, Run]]:
        import torch

        from trivium.ops.cpu import has_fast_bf16

        torch.set_num_threads(work.n_threads if work.lone else 1)
        dtype = "bfloat16" if has_fast_bf16() else "float32"
        model = _torch_model(work, dtype=dtype, attn_implementation="sdpa")

        def infer(inputs: Inputs) -> np.ndarray:
            with torch.inference_mode():
                return model(*map(torch.from_numpy, inputs.values())).float().numpy()

        return _set_ups(dtype, infer, work)


@dataclass
class OpenVino:
    int8: bool

    @property
    def name(self) -> str:
        return "OpenVINO int8" if self.int8 else "OpenVINO"

    def convert(self, work: Work, folder: Path) -> None:
        import openvino as ov

        shapes = [(name, [-1, -1], ov.Type.i64) for name in _NAMES]
        model = ov.convert_model(_torch_model(work), example_input=_example(work), input=shapes)
        if self.int8:
            import nncf

            samples = nncf.Dataset([_padded([tokens]) for tokens in work.sequences[:100]])
            model = nncf.quantize(
                model, samples, model_type=nncf.ModelType.TRANSFORMER, subset_size=100
            )
        ov.save_model(model, folder / "model.xml", compress_to_fp16=False)

    def set_ups(self, work: Work, folder: Path) -> Iterator[tuple[str, Run]]:
        import openvino as ov

        def compiled(settings: dict[str, Any]) -> Callable[[Inputs], Any]:
            streams = {"PERFORMANCE_HINT": "THROUGHPUT", "NUM_STREAMS": work.n_threads}
            streams = {"PERFORMANCE_HINT": "LATENCY"} if work.lone else streams
            model, own = (
                ov.Core().compile_model(folder / "model.xml", "CPU", streams | settings),
                local(),
            )

            def infer(inputs: Inputs) -> np.ndarray:
                if not hasattr(own, "request"):
                    own.request = model.create_infer_request()
                own.request.start_async(inputs)
                own.request.wait()
                return own.request.get_output_tensor().data.copy()

            return infer

        yield from _set_ups("default floats", compiled({}), work)
        if self.int8:
            yield from _set_ups("fp32 floats", compiled({"INFERENCE_PRECISION_HINT": "f32"}), work)


class OnnxRuntime:
    name = "ONNX Runtime int8"

    def convert(self, work: Work, folder: Path) -> None:
        import onnx
        import torch
        from onnxruntime.quantization import quantize_dynamic
        from onnxruntime.transformers.optimizer import optimize_model

        from trivium.ops.cpu import features

        exported = folder / "float.onnx"
        axes = {name: {0: "batch", 1: "tokens"} for name in _NAMES}
        model = _torch_model(work, attn_implementation="eager")
        torch.onnx.export(
            model, _example(work), exported, input_names=_NAMES, dynamic_axes=axes, dynamo=False
        )
        optimize_model(str(exported), model_type="bert").save_model_to_file(str(exported))
        quantize_dynamic(
            exported,
            folder / "model.onnx",
            per_channel=True,
            reduce_range=not {"avx512vnni", "avxvnni"} & features(),
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
        exported.unlink()

    def set_ups(self, work: Work, folder: Path) -> Iterator[tuple[str, Run]]:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = work.n_threads if work.lone else 1
        session = onnxruntime.InferenceSession(
            folder / "model.onnx", options, ["CPUExecutionProvider"]
        )
        return _set_ups("dynamic", lambda inputs: session.run(None, inputs)[0], work)


ENCODER_PEERS = (OpenVino(int8=True), OpenVino(int8=False), OnnxRuntime(), Transformers())
