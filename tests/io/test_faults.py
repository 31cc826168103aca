"""Whatever stops a write, in any format, the older files stay whole and no litter lasts."""
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from harness import BUILD, ENVIRONMENT, read_nifti, refusal, vol, vol_json, write_nifti

# For each kind of data, a command in which {} is "old" or "new".
MAKERS = {
    "volume": "convert {}.nii",
    "mesh": "isosurface {}.nii --level 100 then color-mesh --volume {}.nii",
    "points": "convert {}.xyz",
    "table": "graph {}.csv --threshold 0.1",
    "record": "stats {}.nii",
    "transform": "convert {}.txt",
    "image": "histogram {}.nii then plot --size 200x160",
}
OPTIONS = {".mat": ",fsl-moving,old.nii,fsl-fixed,old.nii"}
MORE = {
    "volume": ["a.nhdr,compress,true", "a.mhd,compress,true", "a.hdr,nifti-version,analyze",
               "a.h5,output-dataset,plain", "a" * 245 + ".nhdr", "a.volscene"],
    "image": ["a.png,png-frames,true"],
}
WRITERS = [one for one in vol_json("formats") if one["write"]]


def make_inputs(name, seed):
    random = np.random.default_rng(seed)
    write_nifti(f"{name}.nii", random.integers(0, 200, (5 + seed, 4, 3), np.uint8))
    np.savetxt(f"{name}.xyz", random.random((9, 3)))
    np.savetxt(f"{name}.txt", np.diag([seed, 2, 3, 1]))
    np.savetxt(f"{name}.csv", np.full((3, 3), seed / 4), delimiter=",", header="a,b,c", comments="")


@pytest.mark.parametrize("kind", sorted({kind for one in WRITERS for kind in one["kinds"]}))
def test_a_fault_at_any_moment_of_a_save(kind):
    make_inputs("old", 1)
    make_inputs("new", 2)
    names = ["a" + extension + OPTIONS.get(extension, "")
             for one in WRITERS if kind in one["kinds"] for extension in one["extensions"]
             if (kind, extension) != ("record", ".graphml")]
    commands = [MAKERS[kind].replace("{}", name) for name in ("old", "new")]
    result = subprocess.run([BUILD / "tests/faults", *commands, *names, *MORE.get(kind, [])],
                            env=ENVIRONMENT, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr + result.stdout


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))


def write_noise(name="in.nii", shape=(40, 40, 40)):
    return write_nifti(name, np.random.default_rng(6).integers(0, 200, shape, np.uint8))


def test_a_limit_on_file_size_is_an_error_and_not_a_signal():
    Path("out.nii").write_text("older")
    message = refusal("convert", write_noise(), "-o", "out.nii", preexec_fn=limit_files)
    assert "out.nii" in message and "too large" in message
    assert Path("out.nii").read_text() == "older"
    assert sorted(os.listdir()) == ["in.nii", "out.nii"]


@pytest.mark.parametrize("words", [["smooth", "--sigma", 1], ["isosurface", "--level", 100]])
def test_no_room_to_spill_names_the_folder_and_leaves_nothing(words):
    Path("spill").mkdir()
    message = refusal(*words, write_noise(), "--memory", "256K", env={"VOL_TMPDIR": "spill"},
                      preexec_fn=limit_files)
    assert "in spill" in message and "VOL_TMPDIR" in message and "too large" in message
    assert os.listdir("spill") == []


@pytest.mark.parametrize("number, status", [(signal.SIGINT, 130), (signal.SIGTERM, 130),
                                            (signal.SIGKILL, -9)])
def test_a_signal_in_a_long_write(number, status):
    """The input is a hole of 64 GiB, so the write cannot end before the signal."""
    vol("convert", write_noise(), "-o", "out.hdr.gz")
    before = {path: path.read_bytes() for path in Path().glob("out*")}
    with open("hole.raw", "wb") as hole:
        hole.truncate(1 << 36)

    with subprocess.Popen([BUILD / "vol", "convert", "hole.raw", "--raw-shape", "4096,4096,4096",
                           "--raw-type", "uint8", "--memory", "64M", "-o", "out.hdr.gz"],
                          env=ENVIRONMENT, stderr=subprocess.DEVNULL) as writer:
        while writer.poll() is None and not Path(".out.hdr.gz.parts/out.img.gz").exists():
            time.sleep(0.002)
        writer.send_signal(signal.SIGSTOP)
        second = subprocess.run([BUILD / "vol", "convert", "in.nii", "-o", "out.hdr.gz"],
                                env=ENVIRONMENT, capture_output=True, text=True)
        writer.send_signal(number)
        writer.send_signal(signal.SIGCONT)
    assert writer.returncode == status
    assert "Another process is writing" in second.stderr
    assert {path: path.read_bytes() for path in Path().glob("out*")} == before

    if number == signal.SIGKILL:
        vol("convert", "in.nii", "-o", "out.hdr.gz")
    assert list(Path().glob(".*")) == []


def test_links_are_written_through_and_permissions_kept():
    Path("far").mkdir()
    vol("convert", write_noise(), "-o", "far/a.hdr")
    for name in "a.hdr", "a.img":
        Path(name).symlink_to(f"far/{name}")
    for target, shape in ("a.hdr", (4, 5, 6)), ("far/a.hdr", (3, 2, 1)):
        Path("far/a.img").chmod(0o600)
        vol("convert", write_noise(shape=shape), "-o", target)
        np.testing.assert_array_equal(read_nifti("far/a.hdr"), read_nifti("in.nii"))
        assert Path("a.img").is_symlink() and Path("far/a.img").stat().st_mode & 0o777 == 0o600
    assert list(Path().rglob(".*")) == []


def test_finishing_a_cut_off_write_follows_no_link():
    Path("precious").write_text("mine")
    Path("in/.a.nii.ready").mkdir(parents=True)
    Path("in/.a.nii.ready/link").write_text("theirs")
    Path("in/link").symlink_to("../precious")
    Path(write_noise()).rename("in/.a.nii.part")
    assert vol_json("info", write_noise("in/a.nii", (2, 2, 2)))["shape"][:3] == [40, 40, 40]
    assert Path("precious").read_text() == "mine"


def test_a_missing_folder_is_named_before_any_work():
    assert "does not exist" in refusal("convert", "absent.nii", "-o", "nowhere/out.nii")
