"""`make screenshots`: draw the pictures of the README and the tour from the demo."""

import asyncio
import re
from pathlib import Path

from memtui import demo
from memtui.core import settings
from memtui.ui.app import Dashboard

SIZE = (110, 32)
# A picture's name, and the keys that lead to it from the start.
PICTURES = {
    "overview": [],
    "sessions": ["2", "j", "enter"],
    "index": ["5", *"jjjjjj"],
    "search": ["/", *"canary"],
    "why": [":", *"why", "enter", *demo.QUERIES["said-only"], "enter"],
}


async def draw(name: str, keys: list[str]) -> None:
    sample = demo.start(live=False)
    try:
        app = Dashboard(settings.load(sample.options))
        async with app.run_test(size=SIZE) as pilot:
            await pilot.pause(1)
            await pilot.press(*keys)
            await pilot.pause(1.5)
            svg = app.export_screenshot(title="memtui --demo")
    finally:
        sample.close()
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)  # they name remote fonts
    svg = svg.replace("Fira Code,", "Fira Code, DejaVu Sans Mono, Menlo, Consolas,")
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    (Path(__file__).parent / "screenshots" / f"{name}.svg").write_text(svg, "utf-8")


for picture in PICTURES.items():
    asyncio.run(draw(*picture))
