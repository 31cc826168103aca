"""The manual is current, and hangs together."""
import re
import subprocess
import sys

from harness import BUILD, ROOT
from manual import PAGES


def list_links(page):
    """Each as a path, and the heading in it."""
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        yield (page.parent / target).resolve() if target else page, anchor


def list_anchors(page):
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", page.read_text(), re.M)]


def test_the_reference_is_current():
    page = subprocess.check_output([sys.executable, ROOT / "build-aux/reference.py", BUILD / "vol"])
    is_current = page == (ROOT / "docs/reference.md").read_bytes()
    assert is_current, "Run ./dev generate"


def test_links_lead_somewhere():
    broken = [(name, target.name, anchor) for name, page in PAGES.items()
              for target, anchor in list_links(page)
              if not target.exists() or anchor and anchor not in list_anchors(target)]
    assert not broken


def test_every_page_and_picture_is_linked_to():
    linked = {target for page in PAGES.values() for target, _ in list_links(page) if target != page}
    assert not {path for path in (ROOT / "docs").rglob("*") if path.is_file()} - linked
