from pathlib import Path

from manual import list_blocks


def supply():
    scene, = (block.code for block in list_blocks("formats/scenes.md") if block.language == "ini")
    Path("study.volscene").write_text(scene)
