from concurrent.futures import ThreadPoolExecutor


def test_commands_at_once_lose_nothing_and_repeat_nothing(plain):
    plain.fix("cart")
    commands = [["remember", f"Fact number {n}"] for n in range(5)]
    commands += [["remember", "Said by all", "--tag", f"t{n}"] for n in range(4)]
    commands += [["learn"], ["learn"], ["recall", "fact"], ["status"]]
    with ThreadPoolExecutor(len(commands)) as pool:
        list(pool.map(lambda command: plain.json(*command), commands))
        assert len(list((plain.root / ".hippo/notes").rglob("*.md"))) == 7
        assert len(plain.brain.notes(tags=["t0", "t1", "t2", "t3"]).notes) == 1
        commits = list(pool.map(lambda _: plain.json("commit")["commit"], range(3)))
    assert list(filter(None, commits)) == [plain.head()]
    assert plain.status() == []


def test_threads_can_share_a_brain(repo):
    with ThreadPoolExecutor(6) as pool:
        ids = set(pool.map(lambda n: repo.brain.remember(f"Fact {n % 3}").id, range(12)))
    assert ids == set(repo.found("fact"))
    assert len(ids) == 3
