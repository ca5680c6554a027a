import sys
import zipfile
from pathlib import Path

from tests.sandbox import Clone


def test_the_wheel_works_away_from_the_checkout(plain, tmp_path):
    built = Clone(Path(__file__).parents[2]).run(
        sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(tmp_path)
    )
    assert built.returncode == 0, built.stderr
    with zipfile.ZipFile(next(tmp_path.glob("hippo_git-*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    env = {"PYTHONPATH": str(tmp_path / "site")}
    assert plain.run(sys.executable, "-c", "import hippo; print(hippo.__file__)", env=env).stdout.startswith(
        str(tmp_path)
    )
    plain.fix("cart")
    (lesson,) = plain.json("start", "--yes", env=env)["lessons"]
    assert plain.json("recall", "leak", env=env)["hits"][0]["id"] == lesson["id"]
    packs = [each["name"] for each in plain.json("packs", "search", env=env)["packs"]]
    script = "import sys, hippo\nfor name in sys.argv[1:]: hippo.Brain.open().add_pack(name, review=False)"
    assert plain.run(sys.executable, "-c", script, *packs, env=env).stderr == ""
    assert [row.state for row in plain.brain.packs().packs] == ["builtin"] + ["clean"] * 12
    assert (
        plain.json("packs", "new", "quotas", env=env)
        and plain.json("packs", "test", "quotas", env=env)["passed"]
    )
