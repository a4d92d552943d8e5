"""The Hugging Face Inference protocol, as `huggingface_hub.InferenceClient` speaks it."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from trivium.api.pipelines import AnswerPipeline, TagPipeline, TranslatePipeline
from trivium.errors import InputError
from trivium.serve.bodies import described, read_body
from trivium.serve.guards import reply
from trivium.serve.models import Models


class InferenceRequest(BaseModel):
    inputs: str | list[str] | dict[str, Any] | list[dict[str, Any]] = Field(
        description="Text, or `question` and `context`; or a list of either."
    )
    parameters: dict[str, Any] | None = Field(None, description="The pipeline's keywords.")


def routes(models: Models) -> APIRouter:
    router = APIRouter()

    @router.post("/models/{name:path}", openapi_extra=described(InferenceRequest))
    async def infer(name: str, request: Request) -> Response:
        """Hugging Face Inference. `name` is a served model's, or `answer`, `tag` or `translate`."""
        models.named(name)
        return reply(
            await run_in_threadpool(
                _infer, models, name, await read_body(request, InferenceRequest)
            )
        )

    return router


def _infer(models: Models, name: str, body: InferenceRequest) -> Any:
    predictor, parameters = models.named(name), dict(body.parameters or {})
    if predictor.task == "answer":
        if isinstance(body.inputs, str):
            raise InputError("`inputs` must be an object with `question` and `context`")
        return AnswerPipeline(predictor, parameters)(body.inputs)
    if isinstance(body.inputs, dict):
        raise InputError("`inputs` must be text, or a list of texts")
    if predictor.task == "tag":  # the hosted service groups entities unless it is told otherwise
        return TagPipeline(predictor, {"aggregation_strategy": "simple"} | parameters)(body.inputs)

    if not isinstance(generation := parameters.pop("generate_parameters", None) or {}, dict):
        raise InputError("`generate_parameters` must be an object")
    source, target = (str(parameters.pop(key, None) or "") for key in ("src_lang", "tgt_lang"))
    try:
        translator = models.translator(source, target, None if name == "translate" else predictor)
    except InputError as error:
        message = str(error).replace("`source`", "`src_lang`").replace("`target`", "`tgt_lang`")
        raise InputError(message) from error
    return TranslatePipeline(translator, parameters | generation)(body.inputs)
