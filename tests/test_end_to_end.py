"""An agent of any make uses the memory, from an empty HOME, while a person watches."""

import json
import os
import re

from mcp import Client, StdioServerParameters

from tests.support import MEMTUI, contents, memtui
from tests.terminal import Terminal

FACT = "The quokka cluster restarts at dawn, so schedule backups for midnight."


def run(*arguments, stdin=""):
    done = memtui(*arguments, stdin=stdin)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def capture(ask, answer):
    messages = [{"role": "user", "content": ask}, {"role": "assistant", "content": answer}]
    run("capture", stdin=json.dumps({"session": "first", "messages": messages}))


async def call(client, name, /, **values):
    result = await client.call_tool(name, values)
    assert not result.is_error, result.content
    return result.content[0].text


async def test_a_second_session_opens_with_what_the_first_one_learnt(scratch):
    assert contents(scratch) == {}
    server = StdioServerParameters(
        command=MEMTUI[0], args=[*MEMTUI[1:], "mcp", "--session", "first"], env=dict(os.environ)
    )
    with Terminal(MEMTUI) as dashboard:
        dashboard.wait_for("try the demo")
        run("init")
        dashboard.wait_for("0 sessions")

        capture("When does the cluster restart?", FACT)
        dashboard.wait_for("restarts at dawn")
        capture("Thanks.", "You are welcome.")
        dashboard.wait_for("You are welcome.")

        async with Client(server, read_timeout_seconds=60) as agent:
            found = await call(agent, "lcm_search", query="quokka DAWN")
            assert "lcm:first:2" in found and "welcome" not in found

            routed = await call(agent, "memory_index", action="route", text=FACT, topic="quokka")
            dashboard.wait_for("no entry points to quokka.md")
            pointer = re.search(r"\S+ → quokka\.md", routed)[0]
            await call(agent, "memory_index", action="add", line=pointer)
            dashboard.wait_until(lambda text: "1 entry" in text and "no entry points" not in text)

            await call(agent, "handoff_save", topic="Move the backups", next_step="Edit the cron")
            dashboard.wait_until(lambda text: re.search("Move the backups.*pending", text))

        assert "Edit the cron" not in run("context", "--session", "first")
        opening = run("context", "--session", "second")
        assert pointer in opening and "Edit the cron" in opening
        assert FACT in (scratch / ".nodecode/memory/quokka.md").read_text()
        dashboard.wait_until(lambda text: "Move the backups" in text and "pending" not in text)

        again = run("context", "--session", "second")
        assert pointer in again and "Edit the cron" not in again
