"""The Index tab: the entries with their problems, beside the topic file."""

from collections.abc import Hashable, Sequence

from memtui.core import text
from memtui.core.errors import MemtuiError
from memtui.core.files import in_thread
from memtui.core.findings import Call
from memtui.core.view import Line, Span
from memtui.shaper import rules
from memtui.shaper.index import Entry, Index
from memtui.shaper.topics import read_topic
from memtui.ui import summaries
from memtui.ui.keys import action
from memtui.ui.rows import Row, paragraph, spread
from memtui.ui.widgets.listing import Listing
from memtui.ui.widgets.reader import Document, Reader
from memtui.ui.widgets.split import Split

Item = Entry | str  # or the name of a topic file that no entry points to


def _divider(label: str, width: int, style: str) -> list[Row]:
    return [[(f"╌╌ {label} ".ljust(width, "╌")[:width], style)]]


class Entries(Listing[Item]):
    index = Index(0)
    _budget_ends_at: int | None = None

    def show_index(self, index: Index) -> None:
        self.index = index
        late = (n for n, entry in enumerate(index.entries) if entry.cost and not entry.resident)
        self._budget_ends_at = next(late, None)
        self.show([*index.entries, *(problem.topic for problem in index.loose if problem.topic)])

    def identity(self, item: Item) -> Hashable:
        return item.text if isinstance(item, Entry) else (item,)

    def find(self, identity: Hashable) -> int | None:
        """Of an entry that is there twice, the copy nearest to the selection."""
        same = (n for n, item in enumerate(self.items) if self.identity(item) == identity)
        return min(same, key=lambda n: abs(n - self.cursor), default=None)

    def header(self, width: int) -> Sequence[Row]:
        rows = [summaries.budget_row(self.index, width)] if self.items else []
        for problem in self.index.loose:
            if not (problem.topic or self.index.fault):  # of the file as a whole
                said, style = summaries.marked(problem.severity, problem.message)
                rows += paragraph(f"{said}. {problem.fix}.", width, style)
        return rows

    def above(self, index: int, width: int) -> Sequence[Row]:
        if index == self._budget_ends_at:
            return _divider("the budget ends here; the model sees nothing below", width, "warn")
        if index == len(self.index.entries):
            return _divider("topic files with no entry", width, "dim")
        return []

    def rows(self, item: Item, width: int) -> Sequence[Row]:
        if isinstance(item, str):
            return [[("  ▲ ", "warn"), (item, "")]]
        number = (f"{item.line:3} ", "dim")
        keywords, arrow, target = item.text.rpartition(rules.ARROW)
        style = "" if item.resident else "dim"
        first: Row = [number, (item.text, style)]
        if arrow:
            first = spread([number, (keywords.strip(), style)], [(arrow + target, "ref")], width)
        rows = [first]
        for problem in item.problems:
            if problem.code != "past-budget":
                key = self.dashboard.keymap.key("index.fix", "x")
                hint = [
                    (key, "heading"),
                    (" fixes it" if problem.mended else " removes it", "dim"),
                ] * (problem.mended is not None)
                said = summaries.marked(problem.severity, problem.message)
                rows.append(spread([("    ", ""), said], hint, width))
        return rows


class IndexTab(Split):
    SCOPE = "index"

    def __init__(self) -> None:
        self.entries, self.reader = Entries("Index"), Reader("Topic")
        super().__init__(self.entries, self.reader)

    @property
    def entry(self) -> Entry | None:
        return self.entries.selected if isinstance(self.entries.selected, Entry) else None

    @property
    def topic(self) -> str:
        item = self.entries.selected
        return item.target if isinstance(item, Entry) else item or ""

    def update(self, topic: str = "") -> None:
        if topic not in ("", "index", "settings"):
            return
        live = self.dashboard.live
        index = live.index or Index(0)
        self.entries.badge = summaries.index_badge(index) if live.index else []
        add = self.dashboard.keymap.key("index.add", "a")
        self.entries.empty = (
            live.obstacle("index") or f"The index is empty. Press {add} to add an entry."
        )
        self.entries.show_index(index)

    def reveal(self, kind: str, item: str) -> None:
        def wanted(candidate: Item) -> bool:
            if kind == "index":
                return isinstance(candidate, Entry) and str(candidate.line) == item
            return item == (candidate.target if isinstance(candidate, Entry) else candidate)

        found = next((n for n, c in enumerate(self.entries.items) if wanted(c)), None)
        if found is None and kind == "topic":
            self.dashboard.footer.say(f"The topic file {item} is gone", "warn")
        elif found is None and item != "1":  # which also stands for the file as a whole
            self.dashboard.footer.say(f"Line {item} of the index holds no entry", "warn")
        self.entries.select(found or 0)
        self.turn_to(self.entries) if kind == "index" or found is None else self.arrive()

    def show_detail(self) -> None:
        self.dashboard.runner.spawn(self._read_topic(), "topic", quick=True)

    async def _read_topic(self) -> None:
        settings, name, entry = self.dashboard.live.settings.index.value, self.topic, self.entry
        problems = (
            entry.problems if entry else [p for p in self.entries.index.loose if p.topic == name]
        )
        lines: list[Line] = [[Span(entry.text, "strong")]] if entry else []
        for problem in problems if self.entries.items else ():
            lines.append([summaries.marked(problem.severity, problem.message)])
            lines.append([Span(f"  {problem.fix}", "dim")])
            if problem.mended:
                lines.append([Span("  becomes ", "dim"), Span(problem.mended, "ok")])
        content = None
        try:
            content = await in_thread(read_topic, settings, name) if settings and name else None
        except MemtuiError as error:
            lines.append([Span(str(error), "error")])
        self.reader.heading = name or "Topic"
        self.reader.badge = [(text.count(len(content), "char"), "dim")] if content else []
        self.reader.show(Document([*lines, ""], content or ""), name)

    def copyable(self) -> str:
        return self.entry.text if self.entry and self.in_list else self.reader.document.plain

    def selection(self, command: str) -> dict[str, object]:
        if self.entry and command in ("index fix", "index remove", "index move", "index edit"):
            return self.entry.call("", command, text=self.entry.text).args
        return {"topic": self.topic} if command.startswith("index ") else {}

    def _act(self, command: str, **args: object) -> None:
        if self.entry:
            self.dashboard.runner.act(self.entry.call(command, command, **args))

    @action("x", "fix", when=lambda tab: tab.entry and tab.entry.mended is not None)
    def fix(self) -> None:
        """Apply the entry's certain fix"""
        self._act("index fix")

    @action("i", "add its entry", when=lambda tab: tab.topic and not tab.entry)
    def link(self) -> None:
        """Add an entry for this topic file, with keywords from its text"""
        self.dashboard.runner.act(Call("index link", "index link", {"topic": self.topic}))

    @action(
        "B", "into budget", when=lambda tab: tab.entry and tab.entry.cost and not tab.entry.resident
    )
    def into_budget(self) -> None:
        """Move the entry up until it reaches the model"""
        self._act("index move", to="budget")

    @action("a", "add", when=lambda tab: tab.dashboard.live.index)
    async def add(self) -> None:
        """Type a new entry, linted as you type"""
        await self.dashboard.runner.ask_for("index add", {})

    @action("c", "change", when=lambda tab: tab.entry)
    async def change(self) -> None:
        """Change the entry in place, linted as you type"""
        await self.dashboard.runner.ask_for(
            "index edit", self.selection("index edit"), editing=True
        )

    @action("e", "edit topic", when=lambda tab: tab.topic)
    def edit_topic(self) -> None:
        """Edit the topic file in $EDITOR"""
        self.dashboard.runner.spawn(self._edit_topic(self.topic))

    async def _edit_topic(self, name: str) -> None:
        from memtui.ui.terminal import edit_text

        settings = self.dashboard.live.settings.index.require(write=True)
        seen = await in_thread(read_topic, settings, name) or ""
        args = {"topic": name, "seen": seen}
        await edit_text(
            self.dashboard, seen, lambda new: Call(name, "index edit-topic", {**args, "text": new})
        )

    @action("E", when=lambda tab: tab.entry)
    def edit_entry(self) -> None:
        """Edit the entry in $EDITOR"""
        from memtui.ui.terminal import edit_text

        if entry := self.entry:
            self.dashboard.live.settings.index.require(write=True)

            def saving(new: str) -> Call:
                return entry.call("index edit", "index edit", text=new)

            self.dashboard.runner.spawn(edit_text(self.dashboard, f"{entry.text}\n", saving))

    @action("K", "up", when=lambda tab: tab.entry)
    def move_up(self) -> None:
        """Move the entry up"""
        self._act("index move", to="up")

    @action("J", "down", when=lambda tab: tab.entry)
    def move_down(self) -> None:
        """Move the entry down"""
        self._act("index move", to="down")

    @action("d", "remove", when=lambda tab: tab.entry)
    def remove_entry(self) -> None:
        """Remove the entry; its topic file stays"""
        self._act("index remove")
