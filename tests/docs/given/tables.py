from pathlib import Path

LIKE = {"atlas.nii.gz": "labels.nii.gz"}


def supply():
    Path("motion.tsv").write_text("frame\ttrans_x\ttrans_y\ttrans_z\n0\t0\t0\t0\n1\t0.2\t0\t0.1\n")
