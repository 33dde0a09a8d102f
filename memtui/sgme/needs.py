"""What SGME's tools need in order to run, and the arguments that they share."""

from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from memtui.core.context import Context
from memtui.core.tool import Input
from memtui.sgme.client import PAGE_LIMIT, Client


def server(context: Context) -> None:
    context.settings.sgme.require()


def admin(context: Context) -> None:
    context.shared(Client).require_admin()


def skills(context: Context) -> None:
    context.shared(Client).require_feature("skills")


def answer(context: Context) -> None:
    context.shared(Client).require_feature("answer")


def at_most(most: int) -> AfterValidator:
    """Cut a larger limit down, as the sgme cell does."""
    return AfterValidator(lambda limit: limit and min(limit, most))


Query = Annotated[str, Input.WORDS, StringConstraints(strip_whitespace=True, min_length=1)]
PageNumber = Annotated[int, Field(ge=1, description="Which page, counted from 1")]
PageSize = Annotated[
    int, Field(ge=1, description=f"How many on a page, up to {PAGE_LIMIT}"), at_most(PAGE_LIMIT)
]
