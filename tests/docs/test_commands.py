"""Runs what the manual shows: each page from top to bottom, in a folder of its own.

- A block with a line that starts with `vol` or `volscope` runs in the page's one shell, and so does
  one that only sets variables or changes folder. `volscope` just checks that its files exist.
- After `$ vol …` comes what it prints. If that starts with `vol: `, the command must fail with it.
- A block fenced as `python` runs in the page's one interpreter.
- A block whose paragraph ends with a file's name and a colon, as in `clean.vol`:, is that file.
- What cannot run has the paragraph <!-- not run: THE REASON --> before it. A synopsis, which has a
  word in [brackets], needs none.

The folder starts with the files of support/samples.py. A page NAME.md that needs more has
given/NAME.py, which may define:

    LIKE      {name: sample}, for copies of samples, converted if the extension differs
    supply()  to make any other file
    SMALLER   {text: replacement}, for commands that would take over a second as they stand

Pictures are always drawn small.
"""
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, ENVIRONMENT, SANITIZED, vol
from manual import PAGES, list_blocks

RUN_ELSEWHERE = {"reference.md": "conformance/", "plugins.md": "gui/test_plugin_guide.py"}

PREAMBLE = """set -eo pipefail
trap 'echo "This failed: $BASH_COMMAND" >&2' ERR
volscope() { for word; do [[ $word == -* ]] || ls "$word" || return; done; }
refused() { ! "${@:2}" 2>refusal.txt && grep -F -- "$1" refusal.txt; }
"""


def supply_files(page, samples):
    """Returns the page's replacements."""
    shutil.copytree(samples, ".", dirs_exist_ok=True)
    path = Path(__file__).parent / "given" / f"{Path(page).stem}.py"
    given = runpy.run_path(path) if path.exists() else {}

    for name, sample in given.get("LIKE", {}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if Path(name).suffix == Path(sample).suffix:
            shutil.copy(sample, name)
        else:
            vol("convert", sample, "-o", name)
    given.get("supply", lambda: None)()
    return given.get("SMALLER", {})


def transcript_as_shell(code):
    for command, printed in re.findall(r"^\$ (.*)\n(vol: .*)?", code, re.M):
        yield f"refused {shlex.quote(printed)} {command}" if printed else command


def as_shell(block):
    """The commands that a block stands for, if any."""
    if name := re.search(r"`([\w./-]+\.\w+)`:$", block.lead):
        if not re.match(r"(\$ )?vol(scope)? ", block.code):
            return f"printf %s {shlex.quote(block.code)} >{name[1]}"
    if block.language not in ("", "sh", "console") or re.match(r"vol .* \[[-A-Z]", block.code):
        return ""
    if block.code.startswith("$ vol "):
        return "\n".join(transcript_as_shell(block.code))
    sets_the_scene = re.fullmatch(r"((cd |\w+=).*\n)+", block.code)
    return block.code if sets_the_scene or re.search(r"^vol(scope)? ", block.code, re.M) else ""


def shrink(script, replacements):
    for text, smaller in replacements.items():
        script = script.replace(text, smaller)
    script = re.sub(r" --size \d+x\d+(?!x)\b", "", script)
    return re.sub(r"\b(vol|then) render ", r"\g<0>--size 96x72 ", script)


def list_runnable(page):
    return [block for block in list_blocks(page) if not block.lead.startswith("<!-- not run: ")]


def has_commands(page):
    return any(as_shell(block) or block.language == "python" for block in list_runnable(page))


def run(*command):
    environment = {**ENVIRONMENT, "PATH": f"{BUILD}:{os.environ['PATH']}",
                   "PYTHONPATH": str(BUILD / "libvol/python"), "OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, text=True,
                            capture_output=True, timeout=900)
    assert result.returncode == 0, result.stderr


@pytest.mark.skipif(SANITIZED, reason="Other tests run these operations under the sanitizers")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if page not in RUN_ELSEWHERE and has_commands(page)])
def test_the_page_runs(page, dense):
    blocks = list_runnable(page)
    script = "\n".join(map(as_shell, blocks))
    program = "\n".join(block.code for block in blocks if block.language == "python")
    smaller = supply_files(page, dense)
    assert not [text for text in smaller if text not in script + program], "The page has changed"

    run("bash", "-c", PREAMBLE + shrink(script, smaller))
    if program:
        run(sys.executable, "-c", shrink(program, smaller))


def test_few_blocks_are_excused():
    excused = [(page, block.lead) for page in PAGES for block in list_blocks(page)
               if block.lead.startswith("<!-- not run: ")]
    assert len(excused) <= 8, excused
