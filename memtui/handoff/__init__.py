"""long-conversations: handoff briefs, one JSON file each."""
