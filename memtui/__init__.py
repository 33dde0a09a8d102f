"""A terminal dashboard for an AI agent's memory."""
