from pathlib import Path

LIKE = {"scans/a.nii.gz": "t1.nii.gz", "scans/b.nii.gz": "t2.nii.gz",
        "bids/sub-01/anat/sub-01_T1w.nii.gz": "t1.nii.gz"}
SMALLER = {" --executor slurm": ""}  # batch/test_slurm.py has a cluster


def supply():
    Path("participants.tsv").write_text("participant_id\nsub-01\n")
