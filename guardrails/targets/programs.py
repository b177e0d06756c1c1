class Programs:
    def __init__(self, extra):
        pass


def check_programs(programs, checker):
    return dict(programs)
