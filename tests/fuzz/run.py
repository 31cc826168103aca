"""Runs fuzz targets, one after another: see docs/guides/fuzzing.md."""
import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))

from harness import BUILD, ENVIRONMENT  # noqa: E402
from seeds import SEEDS, make_seeds  # noqa: E402

LIMITS = "-timeout=10", "-malloc_limit_mb=512", "-rss_limit_mb=1536"


def fuzz(target, seconds):
    corpus = BUILD / "corpus" / target
    faults = BUILD / "faults" / target
    seeds = make_seeds(target)
    for folder in corpus, faults:
        folder.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(seeds):
        (corpus / f"seed-{index}").write_bytes(seed)

    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        return subprocess.run(
            [BUILD / "tests/fuzzer", corpus, *LIMITS, f"-max_total_time={seconds}",
             f"-max_len={max(map(len, seeds)) + 1024}", f"-artifact_prefix={faults}/",
             "-print_final_stats=1"],
            env={**ENVIRONMENT, "VOL_FUZZ_TARGET": target, "TMPDIR": scratch,
                 "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1"},
            stdin=subprocess.DEVNULL).returncode == 0


def main():
    parser = argparse.ArgumentParser(prog="./dev fuzz", epilog="Targets: " + " ".join(SEEDS))
    parser.add_argument("--seconds", type=int, default=300, help="for each target (default 300)")
    parser.add_argument("targets", nargs="*", metavar="NAME", default=list(SEEDS))
    arguments = parser.parse_args()
    for target in set(arguments.targets) - set(SEEDS):
        parser.error(f"there is no target '{target}'")

    failed = [target for target in arguments.targets if not fuzz(target, arguments.seconds)]
    if failed:
        sys.exit(f"Faults in: {' '.join(failed)}. Their inputs are in {BUILD / 'faults'}")


if __name__ == "__main__":
    main()
