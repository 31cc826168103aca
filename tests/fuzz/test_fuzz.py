"""Keeps the fuzzers' seeds sound, and replays the inputs that once showed a fault."""
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ENVIRONMENT, SANITIZED
from seeds import SEEDS, make_seeds

CASES = Path(__file__).resolve().parent / "cases"

# A part of each case's refusal, or "accepted".
OUTCOMES = {
    "recipe/doubling-default": "a word has more than 128 KiB",
}


def replay(paths):
    result = subprocess.run([BUILD / "tests/replay", *paths], env=ENVIRONMENT, capture_output=True,
                            text=True, errors="replace", timeout=300)
    outcomes = result.stdout.split("\n")[:-1]
    assert result.returncode == 0, f"{paths[len(outcomes):][:1]}: {result.stderr}"
    return dict(zip(paths, outcomes, strict=True))


def test_every_case_has_its_outcome():
    for path, said in replay(sorted(CASES.glob("*/*"))).items():
        assert OUTCOMES[str(path.relative_to(CASES))] in said, path


@pytest.mark.skipif(SANITIZED, reason="the tests that lend their writers cover the same code")
def test_every_seed_is_accepted():
    """But for the one of lossless JPEG, which has only the header that we read ourselves."""
    for target in SEEDS:
        Path(target).mkdir()
        for index, seed in enumerate(make_seeds(target)):
            Path(target, str(index)).write_bytes(seed)
    outcomes = replay(sorted(Path.cwd().glob("*/*")))
    assert {path: said for path, said in outcomes.items()
            if said != "accepted" and "JPEG header tag" not in said} == {}
