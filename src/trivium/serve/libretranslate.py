"""The LibreTranslate protocol."""

from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from trivium.serve.bodies import described, read_body
from trivium.serve.guards import Policy, bearer, reply
from trivium.serve.models import Models
from trivium.translate.languages import english_name


class LibreRequest(BaseModel):
    q: str | list[str] = Field(description="One text, or a list.", examples=["Good night."])
    source: str = Field(
        description="`auto` works where one served language leads to `target`.", examples=["en"]
    )
    target: str = Field(examples=["fr"])
    format: Literal["text", "html", ""] | None = Field("text", description="text or html.")
    alternatives: int = Field(0, ge=0, description="None are made, so the list is always empty.")
    api_key: str | None = None


def routes(models: Models, policy: Policy) -> APIRouter:
    router = APIRouter()

    @router.post("/translate", openapi_extra=described(LibreRequest, forms=True))
    async def translate(request: Request) -> Response:
        """LibreTranslate, as JSON or as a form. Gives `translatedText`."""
        body = await read_body(request, LibreRequest, forms=True)
        keys = body.api_key or "", request.query_params.get("api_key", ""), bearer(request.headers)
        if not any(map(policy.accepts_key, keys)):
            raise HTTPException(403, "Invalid API key")
        return reply(await run_in_threadpool(_translate, models, body))

    @router.get("/languages")
    async def languages() -> Response:
        """LibreTranslate's list: each language's `code`, `name` and `targets`."""
        codes = sorted({code for pair in models.pairs for code in pair if code})

        def targets(code: str) -> list[str]:
            return sorted({b for a, b in models.pairs if b and b != code and a in (code, None)})

        return reply([{"code": x, "name": english_name(x), "targets": targets(x)} for x in codes])

    return router


def _translate(models: Models, body: LibreRequest) -> dict[str, Any]:
    is_auto, texts = body.source == "auto", [body.q] if isinstance(body.q, str) else body.q
    translator = models.translator(None if is_auto else body.source, body.target)
    if body.format == "html":
        results = [translator.translate(text, format="html") for text in texts]
    else:
        results = list(translator.translate_many(texts))
    fields: dict[str, list[Any]] = {"translatedText": [result.text for result in results]}
    if is_auto and translator.source:  # nothing was detected: it is the only source served
        fields["detectedLanguage"] = [{"confidence": 0, "language": translator.source}] * len(texts)
    if body.alternatives:
        fields["alternatives"] = [[]] * len(texts)
    return {
        name: values[0] if isinstance(body.q, str) else values for name, values in fields.items()
    }
