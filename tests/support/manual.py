"""The pages of the manual, and the blocks of code in them."""
import json
import re
import shutil
import textwrap
from collections import namedtuple
from pathlib import Path

from harness import ROOT

PAGES = {str(path.relative_to(ROOT)).removeprefix("docs/"): path
         for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]}

# `lead` is the paragraph before the block. An indented block has no language.
Block = namedtuple("Block", "lead language code")

FENCED = r"^ *```(\w*)\n((?s:.*?))^ *```$"
INDENTED = r"(?<=\n\n)((?: {4}.*\n|\n(?= {4}))+)"


def list_blocks(page):
    text, end = PAGES[page].read_text(), 0
    for match in re.finditer(f"{FENCED}|{INDENTED}", text, re.M):
        lead = text[end:match.start()].strip().split("\n\n")[-1]
        yield Block(lead, match[1] or "", textwrap.dedent(match[2] or match[3] or ""))
        end = match.end()


def make_run(path, conditions=("face", "house")):
    """For a page's inputs: the sample run under a BIDS name, with its events and its sidecar."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy("bold.nii.gz", path)
    stem = path.removesuffix("_bold.nii.gz")
    Path(f"{stem}_bold.json").write_text(
        json.dumps({"RepetitionTime": 2, "SliceTiming": [k / 8 for k in range(15)]}))
    Path(f"{stem}_events.tsv").write_text("onset\tduration\ttrial_type\n" + "".join(
        f"{2 + 6 * block}\t4\t{conditions[block % len(conditions)]}\n" for block in range(6)))
