from guardrails.targets.model import unread


def read_shell(text, words, cwd, argument, programs):
    return [unread("shell", argument)]
