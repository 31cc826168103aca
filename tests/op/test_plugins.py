"""Plugins, built and installed as docs/plugins.md tells."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from harness import BUILD, ROOT, read_nifti, refusal, vol, vol_json, write_nifti

MANUAL = (ROOT / "docs/plugins.md").read_text()
EXAMPLE = (ROOT / "data/plugin-template/NAME.c.in").read_text().replace("@OPERATION@", "amplify")
BUILD_LINE = re.search(r"^cc .*", MANUAL, re.M)[0]
ENTRY = "VOL_PLUGIN(&op)"


def build(source, folder="plugins"):
    """Returns the environment in which the plugin is found."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, "amplify.c").write_text(source)
    subprocess.run(BUILD_LINE, shell=True, check=True, cwd=folder,
                   env={**os.environ, "PKG_CONFIG_PATH": str(BUILD / "meson-uninstalled")})
    return {"VOL_PLUGIN_PATH": str(Path(folder).resolve())}


def names(env=None):
    return [op["name"] for op in vol_json("list", env=env)]


def check_amplifies(env):
    voxels = np.arange(60, dtype=np.int16).reshape(3, 4, 5)
    vol("amplify", write_nifti("in.nii", voxels), "--gain", 2.5, "-o", "out.nii", env=env)
    np.testing.assert_array_equal(read_nifti("out.nii"), 2.5 * voxels)


def test_the_example_becomes_a_command():
    env = build(EXAMPLE)
    assert set(names(env)) - set(names()) == {"amplify"}
    assert "Scale intensities" in vol("list", env=env).stdout
    assert "Factor for every voxel" in vol("help", "amplify", env=env).stdout
    assert "--gain" in refusal("amplify", "in.nii", "--gain", "much", env=env, status=2)
    check_amplifies(env)


def test_a_plugin_from_when_descriptors_were_shorter_still_runs():
    env = build(EXAMPLE.replace(ENTRY, """
        static const void *const list[] = {&op, NULL};
        const VolPluginEntry vol_plugin_ops = {
          1, offsetof(VolOp, accumulate), sizeof(VolParam), sizeof(VolPort), list};
        """).replace(".tile = filter,", ".tile = filter, .run = (void *)filter,"))
    check_amplifies(env)


def test_the_users_folder_is_searched_and_the_working_folder_never():
    build(EXAMPLE, "data/volscope/plugins")
    assert "amplify" in names({"XDG_DATA_HOME": str(Path("data").resolve())})

    shutil.copy("data/volscope/plugins/amplify.so", ".")
    for path in ["", ".", ":", "/absent::data/volscope/plugins"]:
        assert "amplify" not in names({"VOL_PLUGIN_PATH": path})
    assert "amplify" not in names({"XDG_DATA_HOME": "data"})


def test_a_plugin_may_be_written_over_while_it_runs():
    cut = 'truncate("plugins/amplify.so", 0); float gain ='
    check_amplifies(build("#include <unistd.h>\n" + EXAMPLE.replace("float gain =", cut)))
    assert Path("plugins/amplify.so").stat().st_size == 0


def check_skipped(env, reason):
    result = vol("list", env=env)
    assert "amplify.so" in result.stderr and reason in result.stderr
    assert result.stdout == vol("list").stdout
    assert vol_json("formats", env=env) == vol_json("formats")


@pytest.mark.parametrize("old, new, reason", [
    (ENTRY, "", "no VOL_PLUGIN entry"),
    (ENTRY, "#define VOL_PLUGIN_ABI 99\n" + ENTRY, "newer Volscope"),
    (ENTRY, "struct { VolOp op; int more; } next = {op, 1};"
            "VOL_PLUGIN_ENTRY(vol_plugin_ops, next, &next)", "newer Volscope"),
    (ENTRY, "void vol_future(void); void use(void) { vol_future(); }\n" + ENTRY, "vol_future"),
    ('"amplify"', '"smooth"', "'smooth' is taken"),
    ('"amplify"', '"gaussian"', "'gaussian' is taken"),
    ('"amplify"', '"amplify", .alias = "median"', "'median' is taken"),
    ('"amplify"', '"Make louder"', "lower-case"),
    ('.fallback = "1"', '.fallback = "one"', "--gain"),
    (ENTRY, "VOL_PLUGIN(&op, &op)", "'amplify' is taken"),
    (ENTRY, ENTRY + 'static const VolFormat f = {"a"}; VOL_PLUGIN_FORMATS(&f, &f)', "'a' is taken"),
    (".tile = filter,", "", "one of: tile"),
    (ENTRY, 'static const VolFormat f = {"npy"}; VOL_PLUGIN_FORMATS(&f)', "'npy' is taken"),
    (ENTRY, 'static const VolFormat f = {"a", .extensions = ".a|.NII", .write = (void *)filter};'
            "VOL_PLUGIN_FORMATS(&f)", "'.NII' is taken"),
])
def test_a_faulty_plugin_is_skipped_with_a_reason(old, new, reason):
    assert old in EXAMPLE
    check_skipped(build(EXAMPLE.replace(old, new)), reason)


def test_a_file_that_is_no_library_is_skipped():
    Path("amplify.so").write_text("not a library\n" * 20)
    check_skipped({"VOL_PLUGIN_PATH": os.getcwd()}, "ELF")


def test_a_library_that_is_cut_short_is_skipped_and_listed():
    env = build(EXAMPLE)
    assert vol_json("plugins", env=env)[-1] == {
        "file": str(Path("plugins/amplify.so").resolve()), "origin": "path", "adds": "amplify",
        "problem": None}

    os.truncate("plugins/amplify.so", 5000)
    check_skipped(env, "cut short")
    assert "cut short" in vol_json("plugins", env=env)[-1]["problem"]
    assert "cut short" in vol_json("plugin-check", "plugins/amplify.so", status=1)[0]["reason"]


@pytest.mark.parametrize("new, check, reason", [
    ("gain * from[y > 0 ? x : 0]", "same bits on a tiny budget", "differs"),
    ("in->shape[0] == 1 ? (abort(), 0) : gain", "bears awkward volumes", "a single voxel"),
    ("x + y + z + out->origin[1] + out->origin[2] ? gain : dup(0) < 0", "leaves nothing", "file"),
])
def test_the_check_finds_a_fault(new, check, reason):
    build("#include <unistd.h>\n" + EXAMPLE.replace("gain * from[x]", new))
    rows = vol_json("plugin-check", "plugins/amplify.so", status=1)
    failures = {row["check"]: row["reason"] for row in rows if row["result"] == "failed"}
    assert reason in next(text for title, text in failures.items() if title.startswith(check))
    assert "runs its example" not in failures


@pytest.mark.parametrize("name", ["npy", "unsharp"])
def test_shipped_plugins_pass_the_check(name):
    rows = vol_json("plugin-check", BUILD / f"plugins/{name}.so")
    assert len(rows) > 4 and {row["result"] for row in rows} == {"passed"}


def test_a_new_project_needs_a_free_name_and_folder():
    for name in "smooth", "gaussian", "list", "test", "Loud", "a b", "x'y":
        assert name in refusal("plugin-new", name, status=2)
    assert os.listdir() == []

    assert vol_json("plugin-new", "work/my_filter")["operation"] == "my-filter"
    Path("work/my_filter/my_filter.c").write_text("mine")
    assert "not empty" in refusal("plugin-new", "work/my_filter")
    assert Path("work/my_filter/my_filter.c").read_text() == "mine"


@pytest.mark.parametrize("source", sorted((ROOT / "plugins").glob("*.c")), ids=lambda p: p.name)
def test_shipped_plugins_need_only_the_installed_headers(source):
    flags = subprocess.check_output(["pkg-config", "--cflags", "glib-2.0"], text=True).split()
    subprocess.run(["cc", "-fsyntax-only", "-Wall", "-Werror", f"-I{ROOT}/libvol/include", *flags,
                    source], check=True)
