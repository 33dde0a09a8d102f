"""`memtui sgme about`: the settings under which memtui talks to SGME."""

from collections.abc import Iterable

from memtui.core.context import Context
from memtui.core.tool import Args, Result, tool
from memtui.core.view import Line
from memtui.sgme import needs
from memtui.sgme.replies.base import labelled


class About(Result):
    base_url: str
    agent_id: str
    capture: bool
    refine_on_end: bool
    admin_key: bool  # whether there is one
    discovered: bool

    def lines(self) -> Iterable[Line]:
        capture = "on" if self.capture else "off"
        if self.discovered:
            capture = 'off: found through install.json; an "sgme" section turns it on'
        refinement = "on" if self.refine_on_end else "off"
        if self.refine_on_end and not self.admin_key:
            refinement = "on, but it needs an admin key"
        yield labelled("server", self.base_url)
        yield labelled("agent tag", self.agent_id)
        yield labelled("capture", capture)
        yield labelled("refinement", refinement)


@tool("sgme_about", "sgme about", needs=needs.server)
async def about(context: Context, args: Args) -> About:
    """Show the server, the agent tag, and whether capture and refinement are on.

    It reads the settings, and sends the server nothing.
    """
    server = context.settings.sgme.require()
    sends = not server.discovered
    return About(
        base_url=server.base_url,
        agent_id=server.agent_id,
        capture=server.capture and sends,
        refine_on_end=server.refine_on_end and sends,
        admin_key=bool(server.admin_key),
        discovered=server.discovered,
    )
