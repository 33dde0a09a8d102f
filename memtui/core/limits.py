"""The largest inputs that memtui reads. docs/limits.md explains each."""

MB = 1_000_000

LINE = 64 * MB
INDEX = 8 * MB
INDEX_LINES = 100_000
TOPIC = 16 * MB
BRIEF = 2 * MB
CONFIG = 1 * MB
REPLY = 32 * MB
TURN = 64 * MB
NESTING = 64
