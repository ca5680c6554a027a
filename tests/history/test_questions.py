from tests.guarded import BROKEN, FIX_MESSAGE, FIXED, PATH


def on(day):
    return {"GIT_AUTHOR_DATE": f"2020-01-{day:02}T12:00:00Z"}


def test_why_follows_renames_and_looks_past_formatting(plain):
    added = plain.commit("Add refunds", {PATH: BROKEN}, **on(1))
    fix = plain.commit(FIX_MESSAGE, {PATH: FIXED}, **on(2))
    slower = FIXED.replace("sleep(seconds)", "sleep(seconds * 2)")
    other = plain.commit("Wait longer", {PATH: slower}, **on(3))
    plain.git("mv", PATH, "pay/returns.py")
    moved = plain.commit("Move refunds", **on(4))
    tidy = plain.commit(
        "Use the house style", {"pay/returns.py": "".join(f"{x}  \n" for x in slower.splitlines())}, **on(5)
    )
    plain.commit("Ignore it", {".git-blame-ignore-revs": f"# Style\r\n{tidy}\r\n"})
    note = plain.brain.remember("Keys are kept for a day", files=["pay/returns.py:9-10"]).id
    elsewhere = plain.brain.remember("Waits are doubled", files=["pay/returns.py:18"]).id
    lesson = plain.brain.learn().lessons[0].id
    plain.write("pay/returns.py", "import os\n" * 20 + plain.read("pay/returns.py"))

    entries = plain.json("why", "returns.py:29-31", cwd="pay")["entries"]
    assert [(e["id"], e["kind"]) for e in entries] == [
        (note, "note"),
        (f"commit:{fix}", "fix"),
        (f"commit:{added}", "commit"),
    ]
    assert (entries[1]["note"], "paid twice" in entries[1]["text"]) == (lesson, True)
    whole = plain.brain.why("pay/returns.py").entries
    assert {e.id for e in whole[:2]} == {note, elsewhere}
    assert [e.commit for e in whole[2:]] == [moved, other, fix, added]
    short = plain.brain.why("pay/returns.py", limit=4)
    assert ([e.commit for e in short.entries[2:]], short.omitted) == ([fix, added], 2)
    assert plain.brain.why("pay/returns.py:1-2").entries == ()


def test_why_refuses_what_is_not_there(plain):
    assert "no file nope.py" in plain.error("why", "nope.py")
    assert "10 lines" in plain.error("why", "src/app.py:9-99")
    assert "range" in plain.error("why", "src/app.py:5-2")
    assert "inside this repository" in plain.error("why", "../home")


def test_where_gives_files_that_exist_with_their_evidence(plain):
    plain.commit("Add refunds", {PATH: BROKEN, "gone.py": "x = 1\n"})
    fix = plain.commit(FIX_MESSAGE, {PATH: FIXED, "gone.py": "x = 2\n", "CHANGES.md": "Fixed\n"})
    plain.git("mv", PATH, "pay/returns.py")
    plain.git("rm", "-q", "gone.py")
    plain.commit("Tidy")
    (place,) = plain.json("where", "customers paid twice")["files"]
    assert (place["path"], place["score"], place["commits"]) == ("pay/returns.py", 1, [fix])
    assert plain.brain.where("app").files[0].path_words == ("app",)
    assert plain.brain.where("zebra").files == ()
