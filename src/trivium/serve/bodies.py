"""Reading a request's body into a model, with errors that name the field and quote nothing."""

import json
from typing import Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError

from trivium.errors import InputError

M = TypeVar("M", bound=BaseModel)

_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")


async def read_body(request: Request, kind: type[M], *, forms: bool = False) -> M:
    """JSON, whatever the Content-Type says: `curl -d` calls it a form."""
    body = await request.body()
    is_form = request.headers.get("content-type", "").lower().startswith(_FORMS)
    try:
        if forms and is_form and not body.startswith(b"{"):
            async with request.form(max_part_size=len(body)) as form:
                values = {key: form.getlist(key) for key in form}
            content = {key: found[0] if len(found) == 1 else found for key, found in values.items()}
        else:
            content = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InputError("the body is not valid JSON" + " or a valid form" * forms) from error
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"`{problem['loc'][0] if problem['loc'] else 'body'}`: {problem['msg']}"
        ) from error


def described(kind: type[BaseModel], *, forms: bool = False) -> dict[str, Any]:
    """The body, for OpenAPI."""
    types = ("application/json", *_FORMS[:forms])
    content = {name: {"schema": kind.model_json_schema()} for name in types}
    error = {"description": "Refused; `error` says why."}
    return {"requestBody": {"required": True, "content": content}, "responses": {"4XX": error}}
