"""Worlds from the command line, and the programs that docs/worlds.md shows."""
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from harness import (BUILD, ENVIRONMENT, ROOT, SANITIZED, read_nifti, refusal, vol, vol_json,
                     write_nifti)
from worlds import channel, cheap_refusal, meadow

MANUAL = (ROOT / "docs/worlds.md").read_text()


def compile_c(source, *words):
    flags = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", "vol"], text=True,
        env={**os.environ, "PKG_CONFIG_PATH": str(BUILD / "meson-uninstalled")}).split()
    subprocess.run(["cc", "-Wall", "-Werror", source, *words, *flags, f"-Wl,-rpath,{BUILD}/libvol",
                    *["-fsanitize=address,undefined"] * SANITIZED], check=True)


def test_the_example_program_builds_and_runs_with_no_display():
    compile_c(ROOT / "examples/meadow.c", "-o", "meadow")
    assert "gtk" not in subprocess.check_output(["ldd", "meadow"], text=True)
    printed = subprocess.check_output(["./meadow", "m.volworld"], text=True,
                                      env={**ENVIRONMENT, "DISPLAY": "", "WAYLAND_DISPLAY": ""})
    assert re.fullmatch("The player lands at z = 32\nand looks at grass\n"
                        "Three blocks from the lamp: sunlight 0, lamp light 12\n"
                        "[1-9][0-9]+ triangles to draw\n", printed)
    assert vol_json("world-pick", "m.volworld", "--from", "6.5,3.5,20.5", "--to",
                    "6.5,-9,20.5")["name"] == "lamp"


def test_the_generator_of_the_manual_becomes_a_preset():
    Path("pillars.c").write_text(re.search(r"```c\n(.*?)```", MANUAL, re.S)[1])
    compile_c("pillars.c", "-shared", "-fPIC", "-o", "pillars.so")
    env = {"VOL_PLUGIN_PATH": os.getcwd()}
    vol("world-generate", "--preset", "pillars", "--size", "70,40,5", "-o", "p.volworld", env=env)
    assert "pillars" in vol("world-presets", env=env).stdout

    # A fixed world is stored whole, and no longer needs its plugin.
    wanted = np.zeros((70, 40, 5))
    wanted[::32, ::32] = 8
    np.testing.assert_array_equal(channel("p.volworld", "material"), wanted)


def test_a_world_is_a_volume_at_its_own_coordinates():
    vol("world-edit", meadow("40,30,20"), "--brush", "add", "--shape", "cube", "--radius", 0.5,
        "--points", "-4.5,2.5,25.5", "-o", "w.volworld")
    assert vol_json("info", "w.volworld")["shape"] == [45, 30, 26]
    assert vol_json("probe", "w.volworld", "--world", "-4.1,2.9,25.2")["value"] == 255
    solid = vol_json("threshold", "w.volworld", "--min", 128, "then", "stats")
    assert round(solid["mean"] * solid["count"]) == 45 * 30 * 10 + 1
    assert (channel("w.volworld", "material", "--corner", "-900000,77,9", "--size", "2,2,2")
            == [3, 0]).all()


def test_a_dug_ball_has_the_volume_of_a_sphere():
    path = meadow("40,40,80")
    volumes = [vol_json(*start, "then", "isosurface", "--level", 127.5, "then", "info")["volume"]
               for start in (["convert", path],
                             ["world-edit", path, "--points", "20.3,20,19.8", "--radius", 12])]
    assert volumes[0] - volumes[1] == pytest.approx(4 / 3 * np.pi * 12**3, rel=0.01)


def test_a_tunnel_gives_a_line_of_sight_and_stops_a_box_that_is_too_wide():
    vol("world-edit", meadow("64,16,40"), "--points", "0,8,8,60,8,8", "--radius", 2, "--shape",
        "cube", "-o", "w.volworld")
    line = ["--from", "1,8,8", "--to", "55,8,8"]
    assert vol_json("world-pick", "meadow.volworld", *line)["distance"] == 0
    assert not vol_json("world-pick", "w.volworld", *line, "--box", "4,4,4")["hit"]
    end = vol_json("world-pick", "w.volworld", *line[:3], "99,8,8", "--box", "3,1,1")
    assert (end["block"][0], end["normal"], end["name"]) == (62, [-1, 0, 0], "stone")
    assert end["world"] == pytest.approx([60.5, 8, 8])


def test_a_scan_stands_upright_in_cubes_and_keeps_its_place():
    # The first voxel axis points down, in steps of 2 mm.
    affine = np.array([[0, 1, 0, -20], [0, 0, 1, -20], [-2, 0, 0, 40], [0, 0, 0, 1.0]])
    x, y, z = np.tensordot(affine[:3], [*np.indices((24, 40, 40)), np.ones((24, 40, 40))], 1)
    write_nifti("ball.nii", (100 - np.sqrt(x**2 + y**2 + (z - 20)**2)).astype(np.float32),
                affine=affine)
    vol("world-import", "ball.nii", "--level", 88, "-o", "w.volworld")
    info = vol_json("info", "w.volworld")
    assert (info["shape"], info["spacing"], info["orientation"]) == ([40, 40, 48], [1] * 3, "RAS")

    hit = vol_json("world-pick", "w.volworld", "--from", "0,0,40", "--to", "0,0,0")
    assert hit["normal"] == [0, 0, 1] and hit["world"] == pytest.approx([0, 0, 32])
    ball = vol_json("isosurface", "w.volworld", "--level", 127.5, "then", "info")
    assert ball["volume"] == pytest.approx(4 / 3 * np.pi * 12**3, rel=0.02)


@pytest.mark.parametrize("spacing, words", [
    ((1, 1, 1e-3), []), ((1, 1, 1000), []), ((1, 1, 1), ["--spacing", 1e-4])])
def test_blocks_too_small_for_a_scan_are_refused(spacing, words):
    write_nifti("in.nii", np.random.default_rng(1).random((24, 24, 24), np.float32), spacing)
    assert "larger --spacing" in cheap_refusal("world-import", "in.nii", *words, "-o", "w.volworld")


def test_labels_become_materials(dense):
    vol("convert", dense / "labels.nii.gz", "-o", "w.volworld")
    np.testing.assert_array_equal(channel("w.volworld", "material"),
                                  read_nifti(dense / "labels.nii.gz"))


@pytest.mark.parametrize("command, message", [
    ("world-generate --preset flta", "did you mean flat"),
    ("world-generate --preset flat --set grund=3", "it has: ground"),
    ("world-generate --preset flat --set ground", "NAME=VALUE"),
    ("world-generate --preset flat --size 999999,999999,99", "at most"),
    ("world-edit meadow.volworld --points 1,2,3 --material cheese", "stone, dirt"),
    ("world-edit meadow.volworld --points 1,2,3 --radius 1e9", "radius of 0 to"),
    ("world-edit meadow.volworld --points 1,2,3 -o meadow.volworld", "also an input"),
    ("world-pick meadow.volworld --from 0,0,6 --to 1e8,0,6", "at most"),
])
def test_wrong_usage_is_explained(command, message):
    meadow("8,8,8")
    assert message in refusal(*command.split(), status=2)
