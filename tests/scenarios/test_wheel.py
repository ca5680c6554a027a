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
