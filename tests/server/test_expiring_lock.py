import threading
from concurrent.futures import ThreadPoolExecutor

from hippo.server.expiring_lock import ExpiringLock
from hippo.store import Store
from tests.clients import Server


def test_the_next_thread_goes_on_when_the_holder_has_finished():
    lock, entered = ExpiringLock(600), threading.Event()

    def enter():
        with lock.hold():
            entered.set()

    with lock.hold():
        threading.Thread(target=enter, daemon=True).start()
        assert not entered.wait(0.1)
    assert entered.wait(60)


def test_recalls_go_on_while_a_write_waits_for_the_repository(repo, home):
    repo.note("a.md", "walrus one")
    with Server(repo, HIPPO_CALLER_RPS="0") as server, ThreadPoolExecutor(1) as pool:
        with Store(repo.root, home).lock():
            write = pool.submit(server.request, "/v1/remember", {"text": "walrus two"})
            found = [len(server.request("/v1/recall", {"query": "walrus"})[1]["hits"]) for _ in range(20)]
            assert (set(found), write.done()) == ({1}, False)
        assert write.result()[1]["created"]
