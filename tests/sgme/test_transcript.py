import random

from memtui.sgme import transcript

PIECES = ["#", "##", " ", "\n", "\r", "\r\n", "\t", "\u2028", "\x0c", "x", "user", "tool", "\\"]


def test_no_text_becomes_a_message():
    chance = random.Random(1)
    for _ in range(5000):
        ask, answer = ("".join(chance.choices(PIECES, k=chance.randrange(12))) for _ in range(2))
        messages = transcript.parse(transcript.render("T", ask, answer) * 2)
        expected = [("user", transcript.gist(ask)), ("assistant", transcript.gist(answer))]
        assert [(m.role, transcript.gist(m.text)) for m in messages] == expected * 2


def test_ordinary_markdown_is_left_alone():
    body = "# Plan\n\n## For the user\n\n### x user\n- done"
    assert transcript.parse(transcript.render("T", body, "ok"))[0].text == body
