"""Small scans, and a plugin that misbehaves on some of them, for the tests of batches."""
import csv
import shlex
import subprocess
from pathlib import Path

import numpy as np

from harness import BUILD, ROOT, write_nifti

AWKWARD = ["a b", "it's", 'say "x"', "$(touch ran)", "`touch ran`;", "=1+2", "-o", "{stem}", "5%A",
           "ü[1]"]
RECIPE = "smooth --fwhm 2\nnormalize --method minmax\nstats\n"

# The length of a scan's first axis tells it what to do, for as long as the file "trap" exists.
# A flaky one crashes once for each of the files "first" and "second".
CRASH, HANG, GREEDY, FLAKY = 3, 4, 5, 6
TRAP = r"""
#include <signal.h>
#include <unistd.h>
#include <vol/plugin.h>
#include <vol/table.h>

static long width(const VolCall *call) {
  return vol_volume_get_header(vol_call_get_input(call, NULL))->shape[0];
}

static uint64_t estimate(const VolCall *call) { return width(call) == 5 ? 150 << 20 : 0; }

static bool run(VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  VolRecord *report = vol_record_new();

  vol_record_set_int(report, "threads", vol_job_get_threads(job));
  vol_record_set_int(report, "megabytes", vol_job_get_memory(job) >> 20);
  vol_call_set_output(call, "report", report);
  if (width(call) == 3 && access("trap", F_OK) == 0)
    raise(SIGUSR1);
  if (width(call) == 6 && (unlink("first") == 0 || unlink("second") == 0))
    raise(SIGUSR1);
  if (width(call) == 4 && access("trap", F_OK) == 0)
    g_file_set_contents("hanging", "", 0, NULL);
  while (width(call) == 4 && access("trap", F_OK) == 0 && vol_job_check(job, NULL))
    g_usleep(10000);
  return vol_job_check(job, error) &&
         vol_call_set_output(call, NULL, vol_ref(vol_call_get_input(call, NULL)));
}

static const VolPort outputs[] = {{"output"}, {"report", VOL_KIND_RECORD}, {0}};
static const VolOp op = {.name = "trap", .summary = "Misbehave", .outputs = outputs,
                         .estimate = estimate, .run = run};
VOL_PLUGIN(&op)
"""


def build_trap(folder):
    """The environment in which `vol` has the operation `trap`."""
    (folder / "trap.c").write_text(TRAP)
    glib = subprocess.check_output(["pkg-config", "--cflags", "glib-2.0"], text=True)
    subprocess.run(["cc", "-shared", "-fPIC", "-o", folder / "trap.so", folder / "trap.c",
                    f"-I{ROOT}/libvol/include", *shlex.split(glib), f"-L{BUILD}/libvol", "-lvol"],
                   check=True)
    return {"VOL_PLUGIN_PATH": str(folder)}


def write_scan(path, seed, width=8):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    voxels = np.random.default_rng(seed).normal(seed, 9, (width, 9, 10)).astype(np.float32)
    write_nifti(path, voxels)
    return voxels


def read_rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def states(report):
    return {subject["subject"]: subject["status"] for subject in report["subjects"]}
