import os
import runpy
import shutil

from harness import ROOT, vol

LIKE = {"scan.nrrd": "t1.nii.gz", "core.raw": "rock.nii.gz", "old.hdr": "t1.nii.gz",
        "labels.tif": "labels.nii.gz"}
SMALLER = {"1000,1000,1000": "48,48,48"}


def supply():
    write_dicom = runpy.run_path(ROOT / "tests/io/test_dicom.py")["write"]
    for series in 3, 4:
        write_dicom(folder=f"dicom-folder/{series}", series=series)
    shutil.copytree("dicom-folder", "study", dirs_exist_ok=True)

    os.mkdir("slices")
    for number in range(3):
        vol("reduce", "kernel.nii.gz", "--axis", "k", "-o", f"slices/{number}.tif")
