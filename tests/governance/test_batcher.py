import threading

from governance.batcher import Batcher
from tests.support import world
from tests.support.processes import eventually


def test_nobody_returns_before_their_item_is_done_and_a_failed_batch_fails_all_in_it():
    batches, done, proceed = [], [], threading.Event()

    def job(items):
        batches.append(items)
        proceed.wait()
        if len(batches) == 2:
            raise OSError("disk full")
        done.extend(items)

    batcher = Batcher(job)

    def join(item):
        eventually(lambda: batches or item == 0)
        batcher.join([item])
        return item in done

    def release():
        eventually(lambda: len(batcher._gathered) == 5)
        proceed.set()

    first, *rest, _ = world.together(*[lambda n=n: join(n) for n in range(6)], release)
    assert first is True
    assert [str(error) for error in rest] == ["disk full"] * 5
    assert [sorted(batch) for batch in batches] == [[0], [1, 2, 3, 4, 5]]
    assert join(6)
