"""A form made from a tool's arguments."""

from collections.abc import Callable, Mapping, Sequence

from memtui.across import catalogue
from memtui.across.catalogue import Argument
from memtui.core import text
from memtui.core.errors import Declined, MemtuiError
from memtui.core.findings import Call
from memtui.core.tool import AnyTool, BadArguments, Input
from memtui.shaper import rules
from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.keys import action
from memtui.ui.rows import Row, column, paragraph
from memtui.ui.widgets.field import Field
from memtui.ui.widgets.listing import Listing

_WHICH_SESSION = "Which session is meant; blank for none in particular"
SESSION = Argument("session", _WHICH_SESSION, "text", False, None, (), False, None)
_MOST_ROWS = 6
# The commands that take an entry of the index, and its argument.
_ENTRIES = {("index add", "line"), ("index edit", "text")}


class Slot:
    """One argument and what the user has given for it."""

    def __init__(self, argument: Argument, given: object) -> None:
        self.argument, self.problem = argument, ""
        self.options = ("no", "yes") if argument.kind == "flag" else argument.choices
        if argument.many:
            self.options = ()
        elif self.options and argument.default is None:
            self.options = ("", *self.options)
        if given is None and self.options:
            given = argument.default
        prose = argument.many or argument.input in (Input.PROSE, Input.FILE)
        self.field = Field(_typed(given), multiline=prose)
        self.initial = self.field.value

    def turn(self, step: int) -> None:
        place = self.options.index(self.field.value) if self.field.value in self.options else 0
        self.field = Field(self.options[(place + step) % len(self.options)])

    @property
    def value(self) -> object:
        typed = self.field.value
        if self.argument.many:
            lines = typed.replace(",", "\n") if self.argument.choices else typed
            return [line.strip() for line in lines.split("\n") if line.strip()]
        return typed == "yes" if self.argument.kind == "flag" else typed

    def shown(self, width: int, *, active: bool) -> Sequence[Row]:
        if self.options:
            chosen = "chosen" if active else "heading"
            return [
                [
                    (f" {option or 'any'} ", chosen if option == self.field.value else "dim")
                    for option in self.options
                ]
            ]
        if not self.field.value:
            usual = _typed(self.argument.default).replace("\n", ", ")
            hint = "required" if self.argument.required else usual
            return [[*self.field.bits(active=active), (hint, "dim")]]
        return self.field.rows(width - 1, _MOST_ROWS if active else 2, active=active)


def _typed(value: object) -> str:
    if isinstance(value, list | tuple):
        return "\n".join(map(str, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)


class Slots(Listing[Slot | None]):
    """The arguments, and after them None for the button."""

    def __init__(self, tool: AnyTool) -> None:
        super().__init__(tool.command)
        self.badge = [(tool.name if tool.agent else "", "dim")] * tool.agent
        self.summary, self.problem, self.busy = tool.summary, "", False
        # Says what it makes of an argument as typed so far, and in which style.
        self.check: Callable[[str, str], tuple[str, str] | None] = lambda _name, _typed: None
        self.highlight = False

    def header(self, width: int) -> Sequence[Row]:
        problem = paragraph(f"✗ {self.problem}", width, "error") if self.problem else []
        return [*paragraph(self.summary, width, "dim"), *problem, ()]

    def above(self, index: int, width: int) -> Sequence[Row]:
        return [()] * (self.items[index] is None and index > 0)

    def scroll_by(self, rows: int) -> None:
        """In a field of several lines, the arrows go through those first."""
        if abs(rows) == 1 and self.selected and self.selected.field.step_line(rows):
            self.redraw()
        else:
            super().scroll_by(rows)

    def rows(self, item: Slot | None, width: int) -> Sequence[Row]:
        active = item is self.selected
        if item is None:
            return [[(" Running… " if self.busy else " Run ", "chosen" if active else "heading")]]
        longest = max(len(slot.argument.name) for slot in self.items if slot)
        name = column(item.argument.name, min(longest + 1, width // 3), "strong" if active else "")
        margin, room = (" " * len(name[0]), ""), width - len(name[0])
        rows = list(item.shown(room, active=active))
        if item.problem:
            rows += paragraph(f"✗ {item.problem}", room, "error")
        elif verdict := self.check(item.argument.name, item.field.value):
            rows += paragraph(verdict[0], room, verdict[1])
        if active:
            many = "; one a line" if item.argument.many else ""
            rows += paragraph(item.argument.description.rstrip(".") + many, room, "dim")
        return [[margin if number else name, *row] for number, row in enumerate(rows)]


class Form(Dialog):
    """With `editing`, the given values are what is stored, and only changed ones are sent.

    The first argument names the item. It is no field where the item is the selected one.
    """

    SCOPE = "form"
    can_copy = False

    def __init__(
        self, tool: AnyTool, given: Mapping[str, object], *, editing: bool = False
    ) -> None:
        self.tool, self.editing, self.listing = tool, editing, Slots(tool)
        super().__init__(self.listing)
        arguments = catalogue.arguments(tool) + [SESSION] * tool.session
        if editing or "seen" in given:
            item = arguments.pop(0).name
            self.listing.badge = [(f"{item} {given[item]}", "ref")]
        self.slots = [Slot(argument, given.get(argument.name)) for argument in arguments]
        shown = {argument.name for argument in arguments}
        self.hidden = {k: v for k, v in given.items() if k in tool.args.model_fields.keys() - shown}
        self.listing.items = [*self.slots, None]
        self.listing.on_select = self.fit_height
        self._warned = False
        self.listing.check = self._lint

    def _lint(self, name: str, typed: str) -> tuple[str, str] | None:
        settings = self.dashboard.live.settings.index.value
        if not (settings and (self.tool.command, name) in _ENTRIES and typed.strip()):
            return None
        if problem := rules.judge_typed(typed, settings):
            how = "; typing -> gives the arrow" * (rules.ARROW not in typed)
            return f"✗ {problem.message}. {problem.fix}{how}", "error"
        return f"✓ a valid entry, taking {len(rules.collapse(typed)) + 1} of the budget", "ok"

    @property
    def slot(self) -> Slot | None:
        return self.listing.selected

    @property
    def field(self) -> Field | None:
        return self.slot.field if self.slot and not self.slot.options else None

    @property
    def absorbs(self) -> bool:
        return not self.listing.busy

    def back(self) -> object:
        """Prose takes long to type, so one key does not drop it."""
        prose = any(s.field.multiline and s.field.value != s.initial for s in self.slots)
        if prose and not (self._warned or self.listing.busy):
            self._warned = True
            key = self.dashboard.keymap.key("view.back", "escape")
            self.dashboard.footer.say(f"Press {key} again to drop what you typed", "warn")
            return None
        return super().back()

    def rows_wanted(self) -> int:
        listing = self.listing
        rows = sum(len(listing.rows(item, self.room)) for item in listing.items)
        return max(len(listing.header(self.room)) + rows + 1, self.size.height - 2)

    async def edited(self) -> None:
        """No keyboard has the arrow of an entry, so `->` turns into it, typed or pasted."""
        if (slot := self.slot) and (self.tool.command, slot.argument.name) in _ENTRIES:
            head, found, tail = slot.field.before.rpartition("->")
            if found and not (tail and rules.ARROW in slot.field.value):
                slot.field.before = head + rules.ARROW + tail
        self._touched()

    def _touched(self) -> None:
        self._warned = False
        if self.slot:
            self.slot.problem = self.listing.problem = ""
        self.fit_height()
        self.redraw()

    @action("enter", "run", when=lambda form: not (form.field and form.field.multiline))
    def submit(self) -> None:
        """Run the tool. In a field of several lines, enter starts a new line"""
        if not self.listing.busy:
            self.listing.busy = True
            self.redraw()
            self.dashboard.runner.spawn(self._run(self._values()))

    @action("tab", "next field")
    def next_field(self) -> None:
        """The next field, and after the last the Run button"""
        self.listing.select((self.listing.cursor + 1) % len(self.listing.items))

    @action("shift+tab")
    def previous_field(self) -> None:
        """The field before"""
        self.listing.select((self.listing.cursor - 1) % len(self.listing.items))

    @action("right l", "change", when=lambda form: form.slot and form.slot.options)
    def next_option(self) -> None:
        """The next choice"""
        self._turn(1)

    @action("left h", when=lambda form: form.slot and form.slot.options)
    def previous_option(self) -> None:
        """The choice before"""
        self._turn(-1)

    def _turn(self, step: int) -> None:
        if self.slot:
            self.slot.turn(step)
        self._touched()

    def _values(self) -> dict[str, object]:
        def wanted(slot: Slot) -> bool:
            if self.editing and not slot.argument.required:
                return slot.field.value != slot.initial
            return bool(text.trim(slot.field.value))

        return self.hidden | {slot.argument.name: slot.value for slot in self.slots if wanted(slot)}

    async def _run(self, values: dict[str, object]) -> None:
        dashboard = self.dashboard
        session = str(values.pop("session", "")).strip() if self.tool.session else ""
        call = Call(self.tool.command, self.tool.command, values)
        try:
            result = await dashboard.runner.call(call, session or None)
        except MemtuiError as error:
            if self not in dashboard.stack or isinstance(error, Declined):
                raise
            self._show_problems(error)
            return
        finally:
            self.listing.busy = False
            self.redraw()
        if self in dashboard.stack:
            await dashboard.close(self)
            dashboard.top.answered(result)
        if self.editing:
            await dashboard.runner.report(call, result)
        else:
            await dashboard.runner.present([call], [result], session or None)

    def _show_problems(self, error: MemtuiError) -> None:
        problems = dict(error.problems) if isinstance(error, BadArguments) else {}
        for slot in self.slots:
            slot.problem = problems.get(slot.argument.name, "")
        faulty = [number for number, slot in enumerate(self.slots) if slot.problem]
        self.listing.problem = "" if faulty and not error.fix else str(error)
        self.listing.select(faulty[0] if faulty else self.listing.cursor)
