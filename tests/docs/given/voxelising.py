from pathlib import Path

from harness import vol

LIKE = {"part.stl": "surface.ply", "pial.gii": "surface.ply"}
SMALLER = {"--size 256": "--size 24", "--spacing 0.2": "--spacing 4"}


def supply():
    Path("cow.obj").write_text("v 0 0 0\nv 9 0 0\nv 9 1 1\nvt 0 0\nvt 1 0\nvt 1 1\nf 1/1 2/2 3/3\n")
    vol("plot", "table.csv", "-o", "cow.png")
