import json
import os
import pty
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import BUILD, ENVIRONMENT, read_nifti, refusal, vol, vol_json, write_nifti

CHAIN = "smooth in.nii --fwhm 2 then normalize --method zscore".split()


@pytest.fixture(autouse=True)
def scan(in_own_folder):
    write_nifti("in.nii", np.random.default_rng(5).normal(0, 9, (20, 21, 22)).astype(np.float32))


def test_a_chain_equals_its_steps():
    vol(*CHAIN, "-o", "chain.nii")
    vol("smooth", "in.nii", "--fwhm=2", "-o", "first.nii.gz")
    vol("normalize", "first.nii.gz", "-o", "second.nii")
    np.testing.assert_array_equal(read_nifti("chain.nii"), read_nifti("second.nii"))


def test_the_history_replays():
    vol(*CHAIN, "-o", "first.nii.gz")
    Path("again.vol").write_text(vol("history", "first.nii.gz").stdout)
    vol("run", "again.vol", "in.nii", "-o", "again.nii.gz")
    assert Path("again.nii.gz").read_bytes() == Path("first.nii.gz").read_bytes()


def replay(path, *words):
    Path("again.vol").write_text(vol("history", path).stdout)
    assert vol("run", "again.vol", *words).stderr == ""


@pytest.mark.parametrize("step", ["convert", "smooth --fwhm 2 --mask mask.raw"])
def test_the_history_holds_the_reading_options(step):
    Path("in.raw").write_bytes(bytes(range(60)))
    Path("mask.raw").write_bytes(bytes([0, 1, 1] * 20))
    vol(*step.split(), "in.raw", *"--raw-shape 5,4,3 --raw-type uint8 --raw-spacing 2".split(),
        "-o", "first.nii")
    replay("first.nii", "in.raw", "-o", "again.nii")
    assert Path("again.nii").read_bytes() == Path("first.nii").read_bytes()

    replay("first.nii", "in.raw", "--compress", "-o", "again.nrrd")
    assert b"encoding: gzip" in Path("again.nrrd").read_bytes()


def test_an_option_of_run_replaces_the_recipes_own():
    for name, level in ("old.nii", 0), ("new.nii", 5):
        vol("threshold", "in.nii", "--min", level, "-o", name)
        vol(*CHAIN, "--mask", name, "-o", f"with-{name}")
    Path("old.nii").unlink()
    replay("with-old.nii", "in.nii", "--mask", "new.nii", "-o", "again.nii")
    assert Path("again.nii").read_bytes() == Path("with-new.nii").read_bytes()


def test_the_dataset_to_read_does_not_shape_the_output():
    with h5py.File("in.h5", "w") as file:
        file["a"] = file["b"] = np.ones((3, 4, 5))
    assert vol("convert", "in.h5", "--dataset", "b", "-o", "out.h5").stderr == ""
    with h5py.File("out.h5") as file:
        assert {"data", "pyramid"} <= set(file)


@pytest.mark.parametrize("option, name", [
    ("--compress", "a.nii"), ("--dataset=a", "a.h5"), ("--raw-type=uint8", "a.nii")])
def test_a_file_option_that_did_nothing_is_named(option, name):
    warning = vol("convert", "in.nii", option, "-o", name).stderr
    assert option.split("=")[0] + " did nothing" in warning


@pytest.mark.parametrize("command", ["list", "formats", "help smooth", "history out.nii",
                                     "--version", "stats in.nii"])
def test_common_options_go_before_or_after_any_command(command):
    vol(*CHAIN, "-o", "out.nii")
    common = "--json --threads 1 --memory=1G --quiet".split()
    assert json.loads(vol(*common, *command.split()).stdout) == \
        json.loads(vol(*command.split(), *common).stdout) == vol_json(*command.split())


def test_a_further_output_replays_as_itself():
    vol("crop", "in.nii", "--radius", 5, "--save-mask", "mask.nii", "-o", "core.nii")
    vol("distance", "mask.nii", "-o", "depth.nii")
    for name in "mask.nii", "depth.nii":
        replay(name, "in.nii", "-o", "again.nii")
        np.testing.assert_array_equal(read_nifti("again.nii"), read_nifti(name), strict=True)


def test_run_takes_the_first_input_or_all():
    vol("smooth", "in.nii", "--fwhm", 2, "-o", "b.nii")
    vol("join", "in.nii", "b.nii", "-o", "joined.nii")
    for inputs in ["in.nii"], ["in.nii", "b.nii"]:
        replay("joined.nii", *inputs, "-o", "again.nii")
        assert Path("again.nii").read_bytes() == Path("joined.nii").read_bytes()
    assert "or all 2" in refusal("run", "again.vol", *["in.nii"] * 3, status=2)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_recipe_as_people_save_it(end):
    lines = ["\ufeff# Clean up", "", "smooth \\", "  --fwhm 2  # mm", "  normalize", ""]
    Path("r.vol").write_text(end.join(lines))
    vol("run", "r.vol", "in.nii", "-o", "run.nii")
    vol(*CHAIN, "-o", "chain.nii")
    np.testing.assert_array_equal(read_nifti("run.nii"), read_nifti("chain.nii"))


def test_a_value_may_start_with_a_minus():
    assert vol_json("threshold", "in.nii", "--max", "-3", "then", "stats")["mean"] == \
        pytest.approx((read_nifti("in.nii") <= -3).mean())


def test_timing_is_the_last_line():
    steps = json.loads(vol(*CHAIN, "-o", "out.nii", "--timing").stderr.splitlines()[-1])["steps"]
    assert [step["op"] for step in steps] == ["load", "smooth", "normalize", "save"]


@pytest.mark.parametrize("words, advice", [
    ("smoth in.nii", "smooth"),
    ("smooth in.nii --fwmh 2", "--fwhm"),
    ("normalize in.nii --method zcore", "zscore"),
    ("smooth in.nii --fwhm 2 -o out.stl", ".nii.gz"),
    ("smooth in.nii --fwhm 2 -o ./in.nii", "also an input"),
    ("isosurface in.nii --level 0 then smooth --fwhm 2", "gives a mesh"),
    ("stats in.nii --memory lots", "256M"),
    ("histroy in.nii", "did you mean history"),
    ("smooth in.nii --fwhm 2 --result field", "no output 'field'"),
    ("read in.nii in.nii", "too many"),
    ("list smooth", "no use for smooth"),
    ("smooth in.nii --fwhm -o out.nii", "--fwhm needs a value"),
    ("stats in.nii --mask --json", "--mask needs a value"),
    ("label in.nii --connectivity 8", "6, 18, 26"),
    ("probe in.nii --index 1,1,1,0 --frame 0", "not both"),
])
def test_wrong_usage_gets_advice(words, advice):
    assert advice in refusal(*words.split(), status=2)
    assert os.listdir() == ["in.nii"]


def test_help_comes_from_the_descriptor():
    descriptor, = vol_json("help", "smooth")
    text = vol("smooth", "--help").stdout
    assert descriptor["example"] in text
    assert all(f"--{param['name']}" in text for param in descriptor["parameters"])


def start_on_terminal(*words):
    screen, terminal = pty.openpty()
    process = subprocess.Popen([BUILD / "vol", *words], stderr=terminal, env=ENVIRONMENT)
    os.close(terminal)
    return process, open(screen, "rb", buffering=0)


def test_long_work_shows_a_bar_and_stops_on_ctrl_c():
    write_nifti("long.nii", np.zeros((200, 200, 200), np.uint8))
    Path("out.nii").write_text("older")
    process, screen = start_on_terminal("smooth", "long.nii", "--sigma=50", "--threads=1",
                                        *"then smooth --sigma 50".split() * 200, "-o", "out.nii")
    with screen:
        shown = b""
        while b"%" not in shown:
            shown += screen.read(100)
        process.send_signal(2)
        assert process.wait(120) == 130
    assert Path("out.nii").read_text() == "older"
    assert sorted(os.listdir()) == ["in.nii", "long.nii", "out.nii"]


def test_a_command_that_is_no_operation_has_help_too():
    assert "Usage: vol history FILE" in vol("history", "--help").stdout


def test_a_file_in_place_of_the_operation_is_explained():
    Path("clean.vol").touch()
    assert "`vol run FILE`" in refusal("clean.vol", status=2)


def test_a_message_does_not_steer_the_terminal():
    Path("evil.vol").write_text("smooth\x1b[2J\n")
    message = refusal("run", "evil.vol", status=2)
    assert "[2J" in message and "\x1b" not in message
