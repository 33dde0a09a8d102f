"""Keeping the search cache fresh, in a child process that ends when this one does."""

import asyncio
import os
import pickle
import sys
from contextlib import suppress

from memtui.core.context import Context
from memtui.core.errors import MemtuiError
from memtui.core.files import in_thread
from memtui.lcm.cache import Cache, Plan
from memtui.lcm.feed import Feed
from memtui.lcm.store import Store

EVERY = 30.0
AFTER_FAILURE = 600.0


async def keep_fresh(context: Context, feed: Feed | None = None) -> None:
    """Run until cancelled. A started `feed` saves listing the folder. Faults only cost speed."""
    built: object = None
    while True:
        try:
            store, cache = context.shared(Store), context.shared(Cache)
            listing = feed.listing if feed else await in_thread(store.listing)
            plan = await in_thread(cache.plan, listing)
            # What a build had to leave is not tried again until something changes.
            if _has_work(plan, cache) and built != (listing, cache.files()):
                await build(context)
                built = listing, cache.files()
                await in_thread(cache.plan, feed.listing if feed else listing)
            elif plan.segments:
                await in_thread(cache.save_checks, listing)
        except (MemtuiError, OSError):
            await asyncio.sleep(AFTER_FAILURE)
        else:
            await asyncio.sleep(EVERY)


def _has_work(plan: Plan, cache: Cache) -> bool:
    return bool(plan.wasted() or plan.backlog() or cache.strays(plan.segments))


async def build(context: Context) -> None:
    """Bring the cache up to date, and wait for that."""
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "memtui.lcm.builder"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    assert child.stdin and child.stderr
    try:
        child.stdin.write(pickle.dumps(context.settings.options))
        complaint = (await child.stderr.read()).decode(errors="replace").strip()
        if await child.wait():
            why = complaint.rpartition("\n")[2].rstrip(".") or "its process was stopped"
            raise MemtuiError(f"The search cache was not built: {why}")
    finally:
        child.stdin.close()
        if child.returncode is None:
            with suppress(ProcessLookupError):
                child.kill()
            await child.wait()
