"""The append-only record of calls, decisions, attempts and changes."""
