import re
import subprocess
import sys

from harness import BUILD, ROOT

PAGES = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]


def test_the_reference_is_current():
    page = subprocess.check_output([sys.executable, ROOT / "build-aux/reference.py", BUILD / "vol"])
    is_current = page == (ROOT / "docs/reference.md").read_bytes()
    assert is_current, "Run ./dev generate"


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#\s]+)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
