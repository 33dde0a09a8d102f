"""What is known of one server and its keys, and the three kinds of request."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Literal

from memtui.core import text
from memtui.core.sections import SgmeServer
from memtui.core.settings import Settings
from memtui.sgme import errors
from memtui.sgme.errors import Foreign, Lacking, NoAdmin, NotFound, Unreachable
from memtui.sgme.replies.library import Skills
from memtui.sgme.replies.status import Api
from memtui.sgme.wire import Key, R, Wire, key_fix, segment

Feature = Literal["skills", "answer"]


class Connection:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.api: Api | None = None
        self.admin_rejected: NoAdmin | None = None
        self._api_read = False

    @property
    def server(self) -> SgmeServer:
        return self.settings.sgme.require()

    @cached_property
    def wire(self) -> Wire:
        return Wire(self.server)

    async def aclose(self) -> None:
        if self.settings.sgme.value:
            await self.wire.aclose()

    @property
    def has_admin(self) -> bool:
        return bool(self.server.admin_key) and not self.admin_rejected

    def require_admin(self) -> None:
        if not self.server.admin_key:
            raise NoAdmin("This needs SGME's admin key", key_fix(self.server, "admin"))
        if self.admin_rejected:
            raise NoAdmin(self.admin_rejected.cause, self.admin_rejected.fix)

    def require_feature(self, feature: Feature) -> None:
        """Raises if the server is known to lack it. Asks nobody."""
        self.settings.sgme.require()
        if self.api and f"/v1/{feature}" not in self.api.paths:
            raise errors.lacking(f"/v1/{feature}", self.api.info.version)

    async def read_api(self) -> None:
        """Learn the server's version and endpoints, once. A server may keep them to itself."""
        if not self._api_read:
            with suppress(Lacking, Foreign, errors.Refused, errors.ServerFault):
                self.api = await self._get(Api, "/openapi.json", key=None)
            self._api_read = True

    def forget_api(self) -> None:
        """The server may come back upgraded."""
        self.api, self._api_read = None, False

    async def _check(self, feature: Feature) -> None:
        await self.read_api()
        self.require_feature(feature)
        if feature == "skills" and not self.api:  # a search would just ignore the scope
            await self._get(Skills, "/v1/skills", {"limit": 1})

    async def _item(
        self,
        reply: type[R],
        what: str,
        path: str,
        item_id: str,
        values: Mapping[str, object] = {},
        *,
        polled: bool = False,
    ) -> R:
        path = path.format(segment(item_id))
        try:
            with self._using("agent") as wire:
                return await wire.request(reply, "GET", path, values, "agent", polled)
        except NotFound:
            renamed = "; an updated memory gets a new id" if what == "memory" else ""
            raise NotFound(
                f'SGME has no {what} "{text.preview(item_id, 60)}"',
                f"Find it again in a list or a search{renamed}",
            ) from None

    async def _get(
        self,
        reply: type[R],
        path: str,
        values: Mapping[str, object] = {},
        key: Key = "agent",
        polled: bool = False,
    ) -> R:
        try:
            with self._using(key) as wire:
                return await wire.request(reply, "GET", path, values, key, polled)
        except NotFound:  # how a server with the web console answers for an endpoint it lacks
            raise errors.lacking(path) from None

    async def _post(
        self,
        reply: type[R],
        path: str,
        values: Mapping[str, object],
        key: Key = "agent",
        polled: bool = False,
    ) -> R:
        with self._using(key) as wire:
            return await wire.request(reply, "POST", path, values, key, polled)

    @contextmanager
    def _using(self, key: Key) -> Iterator[Wire]:
        """The wire, for one request whose failure may change what is known."""
        if key == "admin":
            self.require_admin()
        try:
            yield self.wire
        except NoAdmin as error:  # a server may ban whoever keeps sending a wrong key
            self.admin_rejected = error
            raise
        except Unreachable as error:
            if not isinstance(error, Foreign):
                self.forget_api()
            raise
