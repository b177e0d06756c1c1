import shlex


def split(pattern):
    return shlex.split(pattern)


class CommandIndex:
    def __init__(self, programs):
        pass

    def add(self, pattern, item):
        pass

    def find(self, target):
        return []

    covering = find
