import shutil
from pathlib import Path

from harness import vol
from manual import make_run

LIKE = {"aal.nii.gz": "labels.nii.gz", "rest.nii.gz": "bold.nii.gz"}


def supply():
    shutil.rmtree("study")
    for subject in "01", "02":
        make_run(f"study/sub-{subject}/func/sub-{subject}_task-view_bold.nii.gz",
                 ["face", "house", "scene", "body"])
    make_run("sub-01_task-faces_bold.nii.gz")
    Path("study/dataset_description.json").write_text('{"Name": "A", "BIDSVersion": "1.8.0"}')
    vol("resample", "t1.nii.gz", "--spacing", 9, "-o", "tpl-MNI152NLin2009cAsym_T1w.nii.gz")
