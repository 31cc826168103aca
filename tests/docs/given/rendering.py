from pathlib import Path

LIKE = {"zstat.nii.gz": "t2.nii.gz", "aal.nii.gz": "labels.nii.gz", "pial.ply": "surface.ply",
        "brain.nii.gz": "t1.nii.gz", "ct.nii.gz": "t1.nii.gz", "survey.sgy": "cube.sgy"}
SMALLER = {"--frames 60": "--frames 2"}


def supply():
    Path("study.volscene").write_text(
        "[volscene]\nversion=1\n[step 1]\nrun=read ./t1.nii.gz\n[layer 1]\ndata=@1\n[scene]\n")
