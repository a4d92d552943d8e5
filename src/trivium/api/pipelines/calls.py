"""What the pipelines' calls have in common."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError

from trivium.errors import InputError


class Keywords(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    batch_size: int | None = None
    num_workers: int | None = None
    """Neither changes a result. Batches are formed by tokens, and use every core."""


class Pipeline:
    keywords: ClassVar[type[Keywords]]

    def __init__(self, predictor: Any, defaults: Mapping[str, Any] | None = None) -> None:
        self.predictor, self._defaults = predictor, dict(defaults or {})
        self._settle({})

    def __call__(self, *inputs: Any, **keywords: Any) -> Any:
        raise NotImplementedError

    def _settle(self, keywords: Mapping[str, Any]) -> Any:
        given = {key: x for key, x in {**self._defaults, **keywords}.items() if x is not None}
        try:
            return self.keywords(**given)
        except ValidationError as error:
            problem = error.errors()[0]
            name = problem["loc"][0]
            if problem["type"] != "extra_forbidden":
                raise InputError(f"`{name}`: {problem['msg']}") from error
            known = ", ".join(self.keywords.model_fields)
            raise InputError(f"`{name}` cannot be honoured; this pipeline takes {known}") from error


def in_the_same_form(inputs: Any, results: Iterator[Any]) -> Any:
    """A list for a list; for a generator or a data set, results as they come."""
    return list(results) if isinstance(inputs, list | tuple) else results
