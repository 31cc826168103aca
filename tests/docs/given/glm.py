from harness import vol
from manual import make_run

LIKE = {"brain.nii.gz": "bold-mask.nii.gz", "aal.nii.gz": "labels.nii.gz"}
SMALLER = {"smooth bold.nii.gz": "smooth sub-01/func/*_bold.nii.gz"}


def supply():
    make_run("sub-01/func/sub-01_task-view_bold.nii.gz")
    for subject, method in enumerate(["mean", "min", "max"], 2):
        vol("reduce", "bold.nii.gz", "--method", method, "-o", f"sub-0{subject}.nii.gz")
