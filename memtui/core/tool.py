"""A tool, defined once. The palette, the command line, MCP and the reference derive from it."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Annotated, Any, Generic, TypeVar, get_type_hints

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from memtui.core.context import Context
from memtui.core.errors import MemtuiError, from_os_error
from memtui.core.findings import Call
from memtui.core.view import Line


class Effect(Enum):
    READS = "reads"
    COUNTS = "reads, and the server counts it or calls a model"
    ADDS = "adds data"
    REPLACES = "may replace or remove data"
    FINAL = "cannot be undone"

    @property
    def writes(self) -> bool:
        return self not in (Effect.READS, Effect.COUNTS)


class Input(Enum):
    """How a person gives an argument. It goes in the argument's `Annotated` metadata."""

    WORDS = auto()  # in the shell, all remaining words, joined by spaces
    PROSE = auto()  # in a form, several lines
    FILE = auto()  # in the shell, a file to read it from, or - for stdin; in a form, as PROSE
    HIDDEN = auto()  # only the dashboard's own actions set it


Words = Annotated[str, Input.WORDS]
Prose = Annotated[str, Input.PROSE]
FileText = Annotated[str, Input.FILE]


def id_of(kind: str) -> BeforeValidator:
    """Take a reference such as `memory:<id>` for the id that it holds."""
    return BeforeValidator(
        lambda given: given.strip().removeprefix(f"{kind}:") if isinstance(given, str) else given
    )


class Args(BaseModel):
    """A tool's arguments, each with a description. Required ones are positional in the shell."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Result(BaseModel):
    """A tool's answer. Its fields are the `--json` output."""

    model_config = ConfigDict(defer_build=True)

    def lines(self) -> Iterable[Line]:
        """The answer laid out for reading."""
        raise NotImplementedError

    def cautions(self) -> Iterable[str]:
        """What went wrong on the way. The shell prints these on stderr."""
        return ()

    def found_error(self) -> bool:
        """Whether a check found an error, which the shell reports as exit status 1."""
        return False

    def next_step(self) -> Call | None:
        return None


class Done(Result):
    """The answer of a tool that has one sentence to say."""

    message: str

    def lines(self) -> Iterable[Line]:
        yield self.message


class BadArguments(MemtuiError):
    """`problems` maps each faulty argument to what is wrong with it, for a form to show."""

    def __init__(self, problems: Mapping[str, str], fix: str = "") -> None:
        super().__init__("; ".join(f"{name}: {why}" for name, why in problems.items()), fix)
        self.problems = problems


A = TypeVar("A", bound=Args)
R = TypeVar("R", bound=Result)
Body = Callable[[Context, A], Awaitable[R]]


@dataclass(frozen=True)
class Tool(Generic[A, R]):
    name: str
    command: str
    effect: Effect
    example: str
    needs: Callable[[Context], object] | None
    agent: bool
    session: bool
    args: type[A]
    body: Body[A, R]

    @property
    def description(self) -> str:
        return inspect.cleandoc(self.body.__doc__ or "")

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    def parse(self, values: Mapping[str, object]) -> A:
        try:
            return self.args.model_validate(values)
        except ValidationError as invalid:
            problems = {
                str(error["loc"][0]) if error["loc"] else self.name: _explain(error["msg"])
                for error in invalid.errors()
            }
            raise BadArguments(problems) from None

    def obstacle(self, context: Context) -> MemtuiError | None:
        """Why the tool cannot run now, as far as is known without asking anyone."""
        try:
            if self.needs:
                self.needs(context)
        except MemtuiError as error:
            return error
        return None

    async def __call__(self, context: Context, /, **values: object) -> R:
        args = self.parse(values)
        if self.needs:
            self.needs(context)
        try:
            return await self.body(context, args)
        except OSError as error:
            raise from_os_error(error) from error


AnyTool = Tool[Any, Any]


def _explain(message: str) -> str:
    for prefix in ("Value error, ", "Input ", "String ", "List "):
        message = message.removeprefix(prefix)
    known = {"Field required": "is required", "Extra inputs are not permitted": "is no argument"}
    return known.get(message, message)


def tool(
    name: str,
    command: str,
    effect: Effect = Effect.READS,
    *,
    example: str = "",
    needs: Callable[[Context], object] | None = None,
    agent: bool = False,
    session: bool = False,
) -> Callable[[Body[A, R]], Tool[A, R]]:
    """Make a tool of `async def body(context, args)`.

    The docstring's first line is the summary, and the whole of it is what a model reads.
    `example` holds arguments as typed after the command. `needs` raises, without any I/O, when
    the tool cannot run. `agent` marks the tools of the specifications, which MCP serves; those
    that share a name are one tool there, with the command's last word as its `action`.
    `session` says that the tool looks at `Context.session`.
    """

    def define(body: Body[A, R]) -> Tool[A, R]:
        args = get_type_hints(body)["args"]
        return Tool(name, command, effect, example, needs, agent, session, args, body)

    return define
