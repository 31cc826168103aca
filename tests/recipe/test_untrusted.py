"""Recipes, histories and scenes from other people: what they cannot do, and their limits."""
import os
import resource
import shutil
from pathlib import Path

import numpy as np
import pytest

from harness import BUILD, SANITIZED, refusal, vol, vol_json, write_nifti

NAME = "$(touch ran) `touch ran`; touch ran | touch ran &.nii"


@pytest.fixture(autouse=True)
def scan(in_own_folder):
    write_nifti("in.nii", np.ones((2, 2, 2, 2), np.uint8))


def write(name, text):
    Path(name).write_text(text)
    return name


def write_scene(step, more=""):
    return write("a.volscene", f"[volscene]\nversion=1\n[step 1]\nrun={step}\n[layer 1]\n"
                               f"data=@1\n{more}\n[scene]\n")


def cap_memory():
    """AddressSanitizer reserves terabytes of addresses."""
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def test_no_word_reaches_a_shell():
    shutil.copy("in.nii", NAME)
    recipe = write("r.vol", f"calc '{NAME}' --expression a+b\n")
    vol("run", recipe, "in.nii", "-o", "run.nii")
    vol("run", "-", "in.nii", "-o", "history.nii", input=vol("history", "run.nii").stdout)
    vol("batch", recipe, NAME, "-o", "out/{name}")
    for made in "history.nii", f"out/{NAME}":
        assert vol_json("stats", made)["mean"] == 2
    assert "A layer must be" in refusal("info", write_scene(f"stats '{NAME}'"))
    assert not list(Path().rglob("ran"))


@pytest.mark.parametrize("line, message", [
    ("touch ran", "no operation"),
    ("vol plugin build a.c", "no operation"),
    ("vol batch r.vol in.nii", "no operation"),
    ("vol run r.vol in.nii", "no operation"),
    ("VOL_PLUGIN_PATH=. stats", "no operation"),
    ("stats --sbatch ./script", "no option"),
    ("set sbatch ./script\nstats", "option of the command"),
    ("read -o a.so", "must end in an extension"),
    ("split --into {frame}.so", "must end in an extension"),
])
def test_a_recipe_has_only_operations_and_writes_only_data(line, message):
    assert message in refusal("batch", write("r.vol", line), "in.nii", status=2)
    assert sorted(os.listdir()) == ["in.nii", "r.vol"]


def test_a_plugin_beside_a_recipe_or_a_scene_is_not_loaded():
    Path("plugins").mkdir()
    for name in "a.so", "plugins/a.so", "hdf5.so":
        shutil.copy(BUILD / "plugins/npy.so", name)
    trace = {"LD_DEBUG": "files", "VOL_PLUGIN_PATH": ".:plugins::"}
    for words in ("run", write("r.vol", "read a.so")), ("info", write_scene("read a.so")):
        loaded = refusal(*words, env=trace)
        assert f"file={BUILD}/plugins/npy.so" in loaded
        assert not [line for line in loaded.splitlines() if "file=" in line and
                    ("/a.so" in line or "file=." in line or f"file={Path.cwd()}" in line)]


@pytest.mark.parametrize("step", ["read in.nii -o b.nii", "split in.nii --into b{frame}.nii",
                                  "fmri . --output b"])
def test_opening_a_scene_writes_no_file(step):
    assert "writes" in refusal("info", write_scene(step), status=2)
    assert sorted(os.listdir()) == ["a.volscene", "in.nii"]


@pytest.mark.parametrize("make, status, message", [
    (lambda: "#" * (2**24 + 1), 1, "16 MiB"),
    (lambda: "read " + "abcdefgh \\\n" * 2**19, 1, "A line has at most 4 MiB"),
    (lambda: "read\n" * 50_001, 2, "at most 50000 steps"),
    (lambda: "smooth" + " --fwhm=1" * 10_001, 2, "at most 10000 options"),
    (lambda: "".join(f"set v{n} 1\n" for n in range(1001)), 2, "at most 1000 names"),
    (lambda: f"set v {2**16 * 'a'}\njoin" + " {v}" * 100_000, 2, "more than 32 MiB"),
    (lambda: "read " + "{" * 2**20 + "} b c", 2, "one input too many"),
], ids="size line steps options names filled braces".split())
def test_a_recipe_past_a_limit_is_refused(make, status, message):
    said = refusal("run", write("r.vol", make()), "in.nii", status=status, preexec_fn=cap_memory)
    assert message in said


def test_a_scene_past_a_limit_is_refused():
    layers = "".join(f"[layer {n}]\ndata=@1\n" for n in range(2, 1002))
    assert "at most 1000 layers" in refusal("info", write_scene("read in.nii", layers))
