from guardrails.targets.model import unread


def read_sql(text, dialect, argument, cwd, guessed=False):
    return [unread("SQL", argument)]
