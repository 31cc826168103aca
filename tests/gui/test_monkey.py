"""Random actions in the app. VOL_MONKEY_ACTIONS says how many, and VOL_MONKEY_SEED which."""
import os
import re
import subprocess
from pathlib import Path

import h5py
import nibabel
import numpy as np

from clouds import pebble, write_xyz
from gui import make_environment
from harness import BUILD, vol, write_nifti

ACTIONS = int(os.environ.get("VOL_MONKEY_ACTIONS", 150))
SEED = int(os.environ.get("VOL_MONKEY_SEED", 1))

# In bytes. GTK 4.8 loses a label or a popover now and then, and the stacks end at g_malloc, so no
# suppression can name them. What holds data is found by the monkey itself.
MOST_LEAKED = 50000


def make_files():
    Path("in").mkdir()
    Path("out").mkdir()
    random = np.random.default_rng(1)
    radius = np.linalg.norm(np.indices((12, 14, 10)).T - [6, 7, 5], axis=-1).T
    scan = np.clip(100 - 14 * radius + random.normal(0, 3, radius.shape), 0, None)
    write_nifti("in/scan.nii", scan.astype(np.int16), (2, 2, 2))
    write_nifti("in/zstat1.nii.gz", np.where(radius < 6, 5 - 2 * radius, np.nan), (2, 2, 2))
    write_nifti("in/slice.nii", scan[..., 5:6].astype(np.float32), (2, 2, 2))
    write_nifti("in/bold.nii", random.normal(100, 5, (6, 7, 5, 12)).astype(np.float32), (4, 4, 4))
    labels = nibabel.Nifti1Image(np.uint8(radius < 3) + (radius < 5), np.diag([2, 2, 2, 1]))
    labels.header.set_intent("label")
    nibabel.save(labels, "in/labels.nii")
    with h5py.File("in/two.h5", "w") as file:
        file["scan"], file["radius"] = scan, radius
    write_xyz("in/points.xyz", 10 + 8 * pebble(100))
    vol("isosurface", "in/scan.nii", "--level", 50, "-o", "in/surface.ply")
    vol("world-generate", "--preset", "flat", "--size", "32,32,32", "-o", "in/flat.volworld")


def test_random_actions_break_nothing_and_memory_stays_flat(display):
    make_files()
    env = make_environment(display, "640x440")
    env["ASAN_OPTIONS"] += ":handle_sigtrap=1:handle_abort=1"
    with open("log.txt", "w+", errors="replace") as log:
        status = subprocess.call([BUILD / "tests/monkey", str(ACTIONS), str(SEED), "--memory=8M"],
                                 env=env, stdout=log, stderr=log)
        log.seek(0)
        text = log.read()

    curve = np.array(re.findall(r"^memory (\d+) (\d+) (\d+)$", text, re.M), int)
    print("actions, then megabytes allocated and resident", *(
        f"{done:6} {heap / 1e6:7.1f} {resident / 1e6:7.1f}" for done, heap, resident in curve),
        sep="\n")
    leaked = re.search(r"(\d+) byte\(s\) leaked", text)
    assert status == 0 or (leaked and int(leaked[1]) < MOST_LEAKED), text[-20000:]
    assert not re.findall("left behind.*", text)
    assert curve[-1, 0] == ACTIONS

    # Caches of fonts, shaders and types fill in the first few thousand actions.
    late = curve[curve[:, 0] >= 2500]
    if len(late) > 3:
        assert np.polyfit(late[:, 0], late[:, 1], 1)[0] < 1000, "bytes an action"
