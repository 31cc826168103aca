from pathlib import Path

from manual import make_run

SMALLER = {"events.tsv": "sub-02/func/*_events.tsv"}


def supply():
    make_run("sub-02/func/sub-02_task-objectcategories_bold.nii.gz",
             ["face", "body", "house", "scene", "object", "scramble"])
    Path("spheres.tsv").write_text(
        "name\tx\ty\tz\nEVC\t0\t-36\t0\nOFA\t27\t-18\t0\nPPA\t27\t18\t0\n")
    Path("series.tsv").write_text(
        Path("series.tsv").read_text().replace("a\tb\tc", "EVC\tOFA\tPPA"))
