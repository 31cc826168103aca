import hashlib
import json
import os
import pty
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from cohort import (AWKWARD, CRASH, FLAKY, GREEDY, HANG, RECIPE, build_trap, read_rows, states,
                    write_scan)
from harness import BUILD, ENVIRONMENT, read_nifti, refusal, vol, vol_json, write_nifti

BATCH = ["batch", "r.vol", "in/*.nii", "-o", "out/{stem}.nii.gz", "--table", "out/all.csv"]


@pytest.fixture(scope="module")
def trap(tmp_path_factory):
    return build_trap(tmp_path_factory.mktemp("trap"))


@pytest.fixture(autouse=True)
def scans(in_own_folder):
    Path("r.vol").write_text(RECIPE)
    return [write_scan(f"in/{name}.nii", seed) for seed, name in enumerate("abc")]


def done(*words, **options):
    return [name for name, state in states(vol_json(*words, **options)).items() if state == "done"]


def test_a_batch_gives_what_single_runs_give():
    assert vol(*BATCH).stdout == "3 done\n"
    rows = read_rows("out/all.csv")
    assert [row["subject"] for row in rows] == ["a", "b", "c"]

    for row in rows:
        figures = vol_json("run", "r.vol", f"in/{row['subject']}.nii", "-o", "one.nii.gz")
        assert Path("one.nii.gz").read_bytes() == Path(f"out/{row['subject']}.nii.gz").read_bytes()
        assert {name: float(row[name]) for name in figures} == figures
        assert hashlib.sha256(Path(f"in/{row['subject']}.nii").read_bytes()).hexdigest() in \
            vol("history", "out/all.csv").stdout


def test_only_what_has_changed_is_done_again():
    vol(*BATCH)
    table = Path("out/all.csv").read_bytes()
    Path("in/a.nii").touch()
    Path("r.vol").write_text("# A comment changes nothing.\n" + RECIPE)
    assert done(*BATCH) == [] and Path("out/all.csv").read_bytes() == table

    before = os.stat("in/b.nii")
    write_scan("in/b.nii", 7)
    os.utime("in/b.nii", ns=(before.st_atime_ns, before.st_mtime_ns))
    Path("out/c.nii.gz").unlink()
    write_scan("in/d.nii", 8)
    assert done(*BATCH) == ["b", "c", "d"]

    everyone = list("abcd")
    assert done(*BATCH, "--fwhm", 3) == done(*BATCH) == done(*BATCH, "--force") == everyone
    for path in Path("out/.vol-batch").iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    assert done(*BATCH) == everyone


def test_a_change_in_any_file_that_was_read_counts():
    vol("threshold", "in/a.nii", "--min", 0, "-o", "mask.hdr")
    vol(*BATCH, "--mask", "mask.hdr")
    Path("mask.img").write_bytes(Path("mask.img").read_bytes()[::-1])
    assert done(*BATCH, "--mask", "mask.hdr") == ["a", "b", "c"]


def test_bad_subjects_are_listed_and_the_rest_go_on(trap):
    Path("r.vol").write_text("trap\n" + RECIPE)
    Path("trap").touch()
    write_scan("in/0-crash.nii", 1, CRASH)
    Path("in/1-cut.nii").write_bytes(Path("in/a.nii").read_bytes()[:500])

    message = refusal(*BATCH, "absent.nii", env=trap)
    assert re.fullmatch(r"vol: 3 of 6 subjects failed:\n  0-crash: Its process crashed.*\n"
                        r"  1-cut: .*truncated.*\n  absent: .*Cannot open.*\n", message)
    assert [(row["status"], bool(row["mean"])) for row in read_rows("out/all.csv")] == \
        [("failed", False)] * 2 + [("done", True)] * 3 + [("failed", False)]
    assert refusal("batch", "--status", "out", env=trap) == message

    Path("trap").unlink()
    write_scan("in/1-cut.nii", 1)
    write_scan("absent.nii", 1)
    assert done("batch", "--resume", "../out", cwd="in", env=trap) == ["0-crash", "1-cut", "absent"]


@pytest.mark.parametrize("retries, state", [(1, "failed"), (2, "done"), (100, "done")])
def test_a_failure_is_tried_again_as_often_as_asked(trap, retries, state):
    Path("r.vol").write_text("trap\n")
    write_scan("in/b.nii", 1, FLAKY)
    Path("first").touch()
    Path("second").touch()
    result = vol(*BATCH, "absent.nii", "--retries", retries, "--json", env=trap, status=1)
    assert states(json.loads(result.stdout)) == dict(a="done", b=state, c="done", absent="failed")
    assert re.findall(r"(\w+) failed, and is tried again: Its process crashed", result.stderr) == \
        ["b"] * min(retries, 2)
    assert read_rows("out/all.csv")[1]["status"] == state


def test_threads_and_memory_are_shared_and_a_large_subject_gets_all(trap):
    Path("r.vol").write_text("trap\n")
    write_scan("in/large.nii", 1, GREEDY)
    rows = vol_json(*BATCH, "--threads", 4, "--jobs", 2, "--memory", "200M",
                    env=trap)["measurements"]
    assert [(row["threads"], row["megabytes"]) for row in rows] == [(2, 100)] * 3 + [(4, 200)]


def test_a_terminal_shows_the_time_left_and_ctrl_c_keeps_what_is_done(trap):
    Path("r.vol").write_text("trap\n")
    Path("trap").touch()
    write_scan("in/b.nii", 1, HANG)
    screen, terminal = pty.openpty()
    process = subprocess.Popen([BUILD / "vol", *BATCH, "--threads=2"], stderr=terminal,
                               env={**ENVIRONMENT, **trap})
    os.close(terminal)
    with open(screen, "rb", buffering=0) as file:
        shown = b""
        while not re.search(rb"2 of 3, \d:\d\d:\d\d left \[#+-+\]  66%", shown):
            shown += file.read(100)
        process.send_signal(2)
        assert process.wait(120) == 130

    Path("trap").unlink()
    assert done(*BATCH, env=trap) == ["b"]


def test_a_dry_run_writes_nothing_and_shows_commands_that_work():
    write_scan("in/it's $x.nii", 4)
    *commands, summary = vol(*BATCH, "--fwhm", 3, "--dry-run").stdout.splitlines()
    assert summary == "# 4 to do" and sorted(os.listdir()) == ["in", "r.vol"]
    assert shlex.split(commands[3]) == \
        ["vol", "run", "r.vol", "in/it's $x.nii", "-o", "out/it's $x.nii.gz", "--fwhm=3"]


def test_names_stay_names_and_text_stays_text():
    for name in AWKWARD:
        write_scan(f"odd/{name}.nii", 1)
    vol("batch", "../r.vol", "*.nii", "-o", "../out/{stem}.nii", "--table", "../all.csv", cwd="odd")
    assert {path.stem for path in Path("out").glob("*.nii")} == set(AWKWARD)
    assert [row["subject"] for row in read_rows("all.csv")] == \
        ["'" * (name[0] in "=-") + name for name in sorted(AWKWARD)]
    assert not list(Path().rglob("ran"))


@pytest.mark.parametrize("text", [
    "subject,t1,level,age,note\n1.10,../in/a.nii,0.5,-3,=1+1\n1.2,../in/b.nii,,40,\n",
    "\ufeffMy study\r\n\r\nSubject;T1;Level;age;note\r\n1.10;../in/a.nii;0,5;-3;=1+1\r\n;;;;\r\n"
    "1.2;../in/b.nii;;40;\r\n"])
def test_a_subject_table_gives_inputs_and_values(scans, text):
    Path("lists").mkdir()
    Path("lists/s.csv").write_text(text)
    Path("r.vol").write_text("input t1\nset level 9\nthreshold --min {level}\nstats\n")
    vol("batch", "r.vol", "lists/s.csv", "-o", "out/{subject}_{level}.nii", "--table", "all.csv")

    np.testing.assert_array_equal(read_nifti("out/1.10_0.5.nii"), scans[0] >= 0.5)
    np.testing.assert_array_equal(read_nifti("out/1.2_9.nii"), scans[1] >= 9)
    assert [(row["subject"], row["age"], row["note"]) for row in read_rows("all.csv")] == \
        [("1.10", "-3", "'=1+1"), ("1.2", "40", "")]


def test_a_table_of_names_goes_with_a_pattern():
    Path("participants.tsv").write_text("participant_id\tgroup\na\tx\nc\ty\nb\tn/a\n")
    report = vol_json("batch", "r.vol", "--subjects", "participants.tsv", "in/{subject}.nii",
                      "-o", "out/{group}/{stem}.nii", status=1)
    assert states(report) == {"a": "done", "c": "done", "b": "failed"}
    assert "{group} has no value" in report["subjects"][2]["error"] and Path("out/y/c.nii").exists()


def test_a_first_subject_with_no_numbers_is_not_taken_for_units():
    Path("s.csv").write_text("file,age\nin/a.nii,unknown\nin/b.nii,30\nin/c.nii,40\n")
    assert done("batch", "r.vol", "s.csv") == ["a", "b", "c"]


def test_files_of_one_name_are_told_apart_by_their_folders():
    for seed, name in enumerate(["s1", "s2"]):
        write_scan(f"study/{name}/t1.nii", seed)
    assert done("batch", "r.vol", "study/*/t1.nii", "-o", "out/{parent}.nii") == \
        ["s1/t1.nii", "s2/t1.nii"]
    assert Path("out/s2.nii").exists()


def test_tables_are_stacked_and_figures_repeated(scans):
    Path("r.vol").write_text("stats\nread {input}\nhistogram --bins 2\n"
                             "read {input}\nnormalize\nstats")
    rows = vol_json("batch", "r.vol", "in/a.nii", "in/b.nii")["measurements"]
    assert [row["subject"] for row in rows] == ["a", "a", "b", "b"]
    assert [row["max"] for row in rows] == [scan.max() for scan in scans[:2] for _ in range(2)]
    assert [row["histogram.count"] for row in rows[2:]] == list(np.histogram(scans[1], 2)[0])
    assert [row["stats2.sd"] for row in rows] == pytest.approx([1] * 4)


def test_a_contact_sheet_shows_each_subject_the_same_way_up():
    """Bright at the front, on the subject's left: stored as RAS, and with the axes changed."""
    voxels = np.zeros((20, 20, 20), np.float32)
    voxels[:10, 10:] = 1
    write_nifti("in/a.nii", voxels)
    write_nifti("in/b.nii", voxels[::-1].transpose(2, 1, 0).copy(),
                affine=[[0, 0, -1, 0], [0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
    Path("in/c.nii").write_text("no scan")
    refusal(*BATCH, "--contact-sheet", "sheet.png")

    sheet = np.asarray(Image.open("sheet.png").convert("RGB")).astype(int)
    first, second, third = (sheet[8:200, x:x + 192] for x in (8, 208, 408))
    np.testing.assert_allclose(first, second, atol=1)
    assert first[48::96, 48::96, 0].tolist() == [[0, 255], [0, 0]]
    assert (third[..., 0] - third[..., 2]).max() > 100


@pytest.mark.parametrize("words, status, advice", [
    ("in/*.nii -o out/x.nii", 2, "a and b would both write out/x.nii"),
    ("in/*.nii -o {input}", 2, "an output of a and an input of a"),
    ("in/*.nii -o out/{stme}.nii", 2, "did you mean stem"),
    ("in/*.nii -o out/{stem}.stl", 2, "extension"),
    ("in/*.nii --fwhm wide", 2, "line 1"),
    ("in/*.nii --mask absent.nii", 1, "absent.nii"),
    ("in/*.nii --table all.nii", 2, ".csv"),
    ("in/*.nii --tabel all.csv", 2, "did you mean --table"),
    ("in/*.nii --contact-sheet a.svg", 2, ".png"),
    ("in/*.nii --detach", 2, "--executor slurm"),
    ("in/*.mgz", 1, "No file matches"),
    ("", 2, "no subjects"),
])
def test_a_batch_is_checked_whole_before_any_work(words, status, advice):
    assert advice in refusal("batch", "r.vol", *words.split(), status=status)
    assert sorted(os.listdir()) == ["in", "r.vol"]
