"""From YAML text to a checked `Project`, reporting every problem in one pass."""
