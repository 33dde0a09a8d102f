"""The agent's tools for searching and reading SGME."""

from typing import Annotated, Literal

from pydantic import Field

from memtui.core.context import Context
from memtui.core.sections import InjectMode
from memtui.core.tool import Args, Effect, id_of, tool
from memtui.sgme import needs
from memtui.sgme.client import Client
from memtui.sgme.needs import Query, at_most
from memtui.sgme.replies.library import Pages, Skill, Skills
from memtui.sgme.replies.search import Answer, Hits, Profile
from memtui.sgme.replies.status import Health, Stats

Scope = Literal["memory", "skills", "wiki", "wiki_pages", "sessions"]
_MOST_HITS = 20


class SearchArgs(Args):
    query: Query = Field(description="What to look for")
    limit: int | None = Field(
        None, ge=1, description="How many hits, up to 20; by default sgme.search_limit"
    )


class MemorySearchArgs(SearchArgs):
    scopes: list[Scope] = Field([], description="Where to look; by default memory and skills")


async def _search(context: Context, args: SearchArgs, *scopes: Scope) -> Hits:
    client = context.shared(Client)
    limit = min(args.limit or client.server.search_limit, _MOST_HITS)
    return await client.search(args.query, scopes, limit)


@tool(
    "sgme_memory_search",
    "sgme memory-search",
    Effect.COUNTS,
    example="billing migration --limit 3",
    needs=needs.server,
    agent=True,
)
async def memory_search(context: Context, args: MemorySearchArgs) -> Hits:
    """Search SGME's long-term memories.

    Call it before answering about anything from an earlier session: decisions, preferences,
    people, projects. Do not rely on a hit marked rejected, and doubt one that matched by meaning
    only. If nothing fits, say so plainly instead of guessing.
    """
    return await _search(context, args, *(args.scopes or ("memory", "skills")))


@tool(
    "sgme_conversation_search",
    "sgme conversation-search",
    example="rollback",
    needs=needs.server,
    agent=True,
)
async def conversation_search(context: Context, args: SearchArgs) -> Hits:
    """Search the past conversations that SGME holds.

    Use it when the exact words matter more than the distilled memory. SGME 1.0.0 matches only a
    session's name and agent, not its text; lcm_search always reads the text.
    """
    client = context.shared(Client)
    await client.read_api()
    hits = await _search(context, args, "sessions")
    if client.api and client.api.info.version == "1.0.0":
        hits.unsearched = {
            "session text": "SGME 1.0.0 matches only a session's name and agent; use lcm search."
        }
    return hits


class AnswerArgs(Args):
    query: Query = Field(description="The question")
    question_type: Literal["temporal", "aggregate", "generic"] | None = Field(
        None, description="The kind of question; by default SGME decides"
    )
    limit: Annotated[int, at_most(_MOST_HITS)] = Field(
        8, ge=1, description="How many memories to weigh, up to 20"
    )


@tool(
    "sgme_answer",
    "sgme answer",
    Effect.COUNTS,
    example="which projects use PostgreSQL",
    needs=needs.answer,
    agent=True,
)
async def answer(context: Context, args: AnswerArgs) -> Answer:
    """Ask SGME a question that spans several memories.

    Use it for counts, lists and the order of events. It costs a model call on the server, so
    prefer sgme_memory_search for a single fact.
    """
    return await context.shared(Client).answer(args.query, args.question_type, args.limit)


class InjectArgs(Args):
    mode: InjectMode | None = Field(None, description="Which profile; by default sgme.inject_mode")


@tool(
    "sgme_inject",
    "sgme inject",
    Effect.COUNTS,
    example="--mode coding",
    needs=needs.server,
    agent=True,
)
async def inject(context: Context, args: InjectArgs) -> Profile:
    """Show the user's profile for a mode: daily, coding, work or full.

    Call it when the kind of work changes. SGME counts each memory in it as recalled.
    """
    client = context.shared(Client)
    return await client.inject(args.mode or client.server.inject_mode)


class WikiSearchArgs(Args):
    query: Query = Field(description="What to look for")
    limit: Annotated[int, at_most(50)] = Field(10, ge=1, description="How many hits, up to 50")


@tool(
    "sgme_wiki_search",
    "sgme wiki-search",
    example="migration runbook",
    needs=needs.server,
    agent=True,
)
async def wiki_search(context: Context, args: WikiSearchArgs) -> Hits:
    """Search SGME's wiki pages.

    The wiki holds reference material, such as runbooks and notes, rather than facts about the user.
    """
    return await context.shared(Client).wiki_search(args.query, args.limit)


class WikiPagesArgs(Args):
    category: str | None = Field(None, description="Only the pages of this category")
    limit: needs.PageSize = 50
    offset: int = Field(0, ge=0, description="How many to pass over")


@tool(
    "sgme_wiki_pages",
    "sgme wiki-pages",
    example="--category runbook",
    needs=needs.server,
    agent=True,
)
async def wiki_pages(context: Context, args: WikiPagesArgs) -> Pages:
    """List SGME's wiki pages.

    Use it to see what the wiki covers. To read a page, search for its title with
    sgme_memory_search in the scope wiki_pages.
    """
    return await context.shared(Client).pages(args.category or None, args.limit, args.offset)


@tool("sgme_skill_search", "sgme skill-search", example="migration", needs=needs.skills, agent=True)
async def skill_search(context: Context, args: SearchArgs) -> Hits:
    """Search SGME's library of skills.

    Call it before a task that may have a known procedure, then read the hit with sgme_skill_get.
    """
    return await _search(context, args, "skills")


class SkillArgs(Args):
    name: Annotated[str, id_of("skill")] = Field(description="The skill's name")
    section: str | None = Field(None, description="Only the part under this heading")


@tool(
    "sgme_skill_get",
    "sgme skill-get",
    Effect.COUNTS,
    example="safe-migration --section Steps",
    needs=needs.skills,
    agent=True,
)
async def skill_get(context: Context, args: SkillArgs) -> Skill:
    """Read one of SGME's skills, whole or one section of it.

    SGME counts this as a use of the skill.
    """
    return await context.shared(Client).skill(args.name, args.section or None)


class SkillListArgs(Args):
    limit: Annotated[int, at_most(500)] = Field(50, ge=1, description="How many, up to 500")
    offset: int = Field(0, ge=0, description="How many to pass over")


@tool("sgme_skill_list", "sgme skill-list", example="--limit 10", needs=needs.skills, agent=True)
async def skill_list(context: Context, args: SkillListArgs) -> Skills:
    """List SGME's skills with their descriptions.

    Prefer sgme_skill_search when you know the task.
    """
    return await context.shared(Client).skills(args.limit, args.offset)


@tool("sgme_health", "sgme health", Effect.COUNTS, example="--json", needs=needs.server, agent=True)
async def health(context: Context, args: Args) -> Health:
    """Probe SGME: its version, model, embeddings and queue.

    Call it only when another sgme tool fails or the user asks. The server calls its model
    providers, and stores a warning each time that it finds a fault.
    """
    return await context.shared(Client).health()


@tool("sgme_stats", "sgme stats", example="--json", needs=needs.admin, agent=True)
async def stats(context: Context, args: Args) -> Stats:
    """Count SGME's memories, sessions and queue.

    It needs the admin key, and changes nothing.
    """
    return await context.shared(Client).stats()
