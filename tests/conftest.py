"""Collects the C tests beside the Python ones, and gives the fixtures that all share."""
import functools
import os
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ENVIRONMENT
from samples import make_samples


def pytest_xdist_auto_num_workers():
    """One more than the processors, since tests of the app and of Slurm spend much time waiting."""
    return len(os.sched_getaffinity(0)) + 1


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def dense(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dense")
    make_samples(folder)
    return folder


@functools.lru_cache
def list_c_tests():
    listing = subprocess.check_output([BUILD / "tests/unit-tests"], env=ENVIRONMENT, text=True)
    return [line.split() for line in listing.splitlines()]


def run_c_test(file, name):
    result = subprocess.run([BUILD / "tests/unit-tests", file, name], env=ENVIRONMENT,
                            capture_output=True, text=True, timeout=600)
    if result.returncode != 0:
        pytest.fail(result.stdout + result.stderr, pytrace=False)


class CFile(pytest.Module):
    def _getobj(self):
        return None

    def collect(self):
        for file, name in list_c_tests():
            if Path(os.path.normpath(BUILD / file)) == self.path:
                yield pytest.Function.from_parent(
                    self, name=name, callobj=functools.partial(run_c_test, file, name))


def pytest_collect_file(parent, file_path):
    if file_path.suffix == ".c" and file_path.name.startswith("test-"):
        return CFile.from_parent(parent, path=file_path)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(key, [])) for key in ("passed", "failed", "error", "skipped"))
        print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
