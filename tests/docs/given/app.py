from pathlib import Path

LIKE = {"zmap.nii.gz": "t2.nii.gz", "atlas.nii.gz": "labels.nii.gz"}


def supply():
    Path("study.volscene").touch()
