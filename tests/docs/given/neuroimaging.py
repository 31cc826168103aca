import shutil

import nibabel
import numpy as np

from harness import vol
from manual import make_run

LIKE = {"templates/aal.nii.gz": "labels.nii.gz"}
SMALLER = {"/usr/share/mricron/templates": "templates", "5000": "4"}


def supply():
    shutil.rmtree("study")
    for subject in 1, 2:
        path = f"study/sub-0{subject}/func/sub-0{subject}_task-view_bold.nii.gz"
        make_run(path)
        run = nibabel.load("bold.nii.gz")
        voxels = run.get_fdata() + np.random.default_rng(subject).normal(size=run.shape)
        nibabel.save(nibabel.Nifti1Image(voxels, run.affine, run.header), path)
    vol("resample", "t1.nii.gz", "--spacing", 9, "-o", "templates/ch2bet.nii.gz")
