"""Trivium's own routes, with the full results."""

import tempfile
from pathlib import Path
from typing import Any, Literal, cast

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from trivium.answer.documents.reading import READABLE_SUFFIXES, read_document
from trivium.answer.predictor import Answerer
from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.serve.bodies import described, read_body
from trivium.serve.guards import reply
from trivium.serve.models import Models
from trivium.tag.conllu import format_sentence
from trivium.tag.predictor import Tagger


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class AnswerRequest(_Body):
    question: str = Field(examples=["Who came?"])
    context: str | dict[str, str] = Field(examples=["On Monday the vet came."])
    """One text, or several by their names. All of it is read."""
    top_k: int = Field(1, ge=1, le=100)
    """How many distinct candidates to give."""


class TagRequest(_Body):
    text: str | None = Field(None, examples=["Ada Lovelace was born in London."])
    """Raw text."""
    words: list[str] | None = None
    """One sentence that is already split, in the place of `text`."""
    lines: bool = False
    """Each line of `text` is one sentence."""
    format: Literal["json", "conllu"] = "json"
    """json or conllu."""


class TranslateRequest(_Body):
    text: str = Field(examples=["Good night."])
    source: str | None = None
    """It may be left out where that leaves one of the served pairs, and so may `target`."""
    target: str | None = Field(None, examples=["fr"])
    beam: int | None = Field(None, ge=1, le=16)
    """1 is greedy. The default is the model's."""
    format: Literal["text", "html", "markdown"] = "text"
    """text, html or markdown."""


def routes(models: Models) -> APIRouter:
    router = APIRouter(prefix="/v1")

    @router.get("/models")
    async def served() -> Response:
        """The models that are loaded, and the pairs of languages that they translate."""
        loaded = [
            {"task": one.task, "name": one.checkpoint.name, "precision": one.precision}
            for one in models.predictors
        ]
        return reply({"models": loaded, "pairs": models.pairs})

    @router.post("/answer", openapi_extra=described(AnswerRequest))
    async def answer(request: Request) -> Response:
        """Gives `answer`, `start`, `end`, `score`, `document`, `candidates` and `warnings`."""
        body, answerer = (
            await read_body(request, AnswerRequest),
            cast(Answerer, models.named("answer")),
        )
        return reply(
            await run_in_threadpool(answerer.answer, body.question, body.context, top_k=body.top_k)
        )

    @router.post("/tag", openapi_extra=described(TagRequest))
    async def tag(request: Request) -> Response:
        """Gives `sentences`, each with its `words` and `entities`."""
        body = await read_body(request, TagRequest)
        return await run_in_threadpool(_tag, cast(Tagger, models.named("tag")), body)

    @router.post("/translate", openapi_extra=described(TranslateRequest))
    async def translate(request: Request) -> Response:
        """Gives `text`, `warnings`, `source` and `target`."""
        return await run_in_threadpool(
            _translate, models, await read_body(request, TranslateRequest)
        )

    @router.post("/text")
    async def text(request: Request, suffix: str = ".txt") -> Response:
        """Gives the `text` of the text, HTML, PDF or Word file that is the body."""
        if suffix not in READABLE_SUFFIXES:
            raise InputError(f"`suffix` must be one of {' '.join(READABLE_SUFFIXES)}")
        return reply(await run_in_threadpool(_extract, await request.body(), suffix))

    return router


def _tag(tagger: Tagger, body: TagRequest) -> Response:
    if (body.text is None) == (body.words is None):
        raise InputError("give `text` or `words`")
    sentences = tagger.tag(body.text or body.words or "", lines=body.lines)
    if body.format == "json":
        return reply({"sentences": sentences})
    text = "".join(format_sentence(s, i, tagger.labels.field) for i, s in enumerate(sentences, 1))
    return Response(text.encode("utf-8", "replace"), media_type="text/plain")


def _translate(models: Models, body: TranslateRequest) -> Response:
    translator = models.translator(body.source, body.target).for_pair(None, None, body.beam)
    result = translator.translate(body.text, format=body.format)
    return reply({**vars(result), "source": translator.source, "target": translator.target})


def _extract(content: bytes, suffix: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload" + suffix)
        path.write_bytes(content)
        try:
            document = read_document(path, TextFile.encoding)
        except InputError as error:
            raise InputError(str(error).replace(str(path), "the file")) from error
    return {"text": document.text, "warnings": document.problems}
