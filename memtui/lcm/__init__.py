"""lcm-x: every turn verbatim, one JSONL file a session."""
