"""Sending the outbox: each turn once, and the turns of a session in order."""

from asyncio import sleep, timeout
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from memtui.core import text
from memtui.core.errors import MemtuiError, from_os_error
from memtui.core.files import in_thread
from memtui.core.tool import Result
from memtui.core.view import Line
from memtui.sgme import outbox, sessions, transcript
from memtui.sgme.client import Client
from memtui.sgme.errors import Invalid, Late, NotFound, RateLimited, ServerFault, SgmeError
from memtui.sgme.locking import alone_in
from memtui.sgme.outbox import Outbox, Turn

# For how long after an append that got no answer the server may still store it.
STILL_STORING = 10.0


class _Undecided(SgmeError):
    """It is too early to tell whether an append that got no answer was stored."""


class Delivery(Result):
    sent: int = 0
    waiting: int = 0
    set_aside: int = 0
    refining: bool = False
    warnings: list[str] = Field([])

    def lines(self) -> Iterable[Line]:
        refining = ", which is refining" if self.refining else ""
        if self.sent or self.set_aside:
            yield f"Sent {text.count(self.sent, 'turn')} to SGME{refining}."
        else:
            yield "There was no turn to send."

    def cautions(self) -> Iterable[str]:
        yield from self.warnings
        if self.waiting:
            turns = text.count(self.waiting, "turn waits", "turns wait")
            yield f"{turns} for the next capture, or for `memtui sgme flush`."


class Courier:
    """One run over the outbox. `error` is what kept a turn waiting, if anything did."""

    def __init__(self, client: Client) -> None:
        self.client, self.outbox = client, Outbox(client.settings)
        self.delivery = Delivery()
        self.error: MemtuiError | None = None
        self._patient = True
        self._held_up: set[str] = set()  # the sessions whose next turn cannot go yet

    async def deliver(self, seconds: float | None = None) -> Delivery:
        """Send what waits and ask for a refinement, giving up after `seconds`. Never raises."""
        delivery, server = self.delivery, self.client.server
        self._patient = seconds is None
        try:
            async with timeout(seconds):
                async with alone_in(self.outbox.folder):
                    await self._send_all()
                if delivery.sent and server.refine_on_end and server.admin_key:
                    await self.client.refine()
                    delivery.refining = True
        except TimeoutError:
            self.error = Late(
                f"{server.base_url} did not finish within {seconds:g} s", "Check the server's load"
            )
        except MemtuiError as error:
            self.error = error
        except OSError as error:
            self.error = from_os_error(error)
        with suppress(OSError):
            delivery.waiting = len(await in_thread(self.outbox.waiting))
        if self.error:
            missed = "No refinement was started: " if delivery.sent and not delivery.waiting else ""
            delivery.warnings.append(f"{missed}{self.error}")
        return delivery

    async def _send_all(self) -> None:
        passed: set[str] = set()
        while paths := [p for p in await in_thread(self.outbox.waiting) if p.stem not in passed]:
            for path in paths:
                try:
                    await self._send(path)
                except RateLimited as limit:
                    if not (self._patient and limit.own):
                        raise
                    await sleep(limit.seconds)
                    break
                passed.add(path.stem)

    async def _send(self, path: Path) -> None:
        try:
            turn = await in_thread(outbox.read, path)
        except outbox.DAMAGED:
            await self._set_aside(path, "its file is damaged")
            return
        if turn.session_key in self._held_up:
            return
        try:
            if path.suffix == outbox.NEW or not await self._got_there(path, turn):
                await self.client.wire.open()  # slow, and no part of the attempt
                path = await in_thread(outbox.mark, path, outbox.SENT)
                try:
                    await self._append(turn)
                except SgmeError as error:
                    if not isinstance(error, Late):
                        path = await in_thread(outbox.mark, path, outbox.TRIED)
                    raise
        except (Invalid, NotFound) as refusal:
            await self._set_aside(path, refusal.cause)
        except (ServerFault, _Undecided) as fault:
            self.error = fault
            self._held_up.add(turn.session_key)
        else:
            await in_thread(path.unlink)
            self.delivery.sent += 1

    async def _got_there(self, path: Path, turn: Turn) -> bool:
        """Whether an earlier attempt stored the turn. A retry would store it again."""
        while True:
            age = await in_thread(outbox.seconds_since_marked, path)
            if await self._has_arrived(turn):
                return True
            if path.suffix != outbox.SENT or age >= STILL_STORING:
                return False
            if not self._patient:
                raise _Undecided("SGME may still be storing an earlier turn of the session")
            await sleep(min(2, STILL_STORING - age))

    async def _append(self, turn: Turn) -> None:
        """SGME drops an append that repeats the session's first `started_at`, so try another."""
        for started_at in (turn.at, turn.at.replace("Z", "+00:00")):
            reply = await self.client.append(
                turn.session_key, started_at, turn.content, turn.agent_id
            )
            if not reply.idempotent or await self._has_arrived(turn):
                return
        raise Invalid("SGME takes it for a repeat")

    async def _has_arrived(self, turn: Turn) -> bool:
        copy = await sessions.with_key(self.client, turn.session_key)
        if copy is None:
            return False
        stored = (await self.client.session(copy.file_id)).messages()
        held = {(m.role, transcript.gist(m.text)) for m in stored if m.at == turn.at}
        return all(
            (m.role, transcript.gist(m.text)) in held for m in transcript.parse(turn.content)
        )

    async def _set_aside(self, path: Path, why: str) -> None:
        await in_thread(outbox.mark, path, outbox.SET_ASIDE)
        self.delivery.set_aside += 1
        self.delivery.warnings.append(
            f"A turn was set aside: {why}. `memtui sgme flush --set-aside` tries it again."
        )
