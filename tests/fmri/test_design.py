"""Events, confounds, sidecars and contrasts."""
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from glm_kit import (EVENTS, read_matrix, read_table, run_maps, write_events, write_run,
                     write_table)
from harness import refusal, vol

MOTION = np.round(np.random.default_rng(3).normal(size=(64, 3)), 4)


def design(*words, bold="bold.nii"):
    vol("glm", bold, "--contrast", "face", *words, "--save-design", "design.tsv", "-o", "z.nii")
    return read_table("design.tsv")


def lines(pattern, rows=EVENTS):
    return "".join(pattern.format(*row) for row in rows)


@pytest.fixture
def clean():
    write_run("bold.nii")
    return design("--events", write_events("clean.tsv"))


def respond(condition, times, delay=0, dispersion=1):
    def rise(time):
        time = np.clip(time, 0, 32) - delay
        return (6 * stats.gamma.cdf(time, 6 / dispersion, scale=dispersion)
                - stats.gamma.cdf(time, 16)) / 5
    return sum(rise(times - onset) - rise(times - onset - duration)
               for onset, duration, name in EVENTS if name == condition)


def test_columns_follow_the_closed_form(clean):
    ours = design("--events", "clean.tsv", "--hrf", "dispersion", "--reference-time", 1,
                  "--high-pass", 0)
    times = 1 + 2.0 * np.arange(64)
    plain = respond("house", times)
    shapes = np.transpose([plain, (plain - respond("house", times, delay=0.1)) / 0.1,
                           (plain - respond("house", times, dispersion=1.01)) / 0.01])
    basis, lengths = np.linalg.qr(shapes)
    assert ours.dtype.names[3:] == ("house", "house_derivative", "house_dispersion", "constant")
    assert_allclose(read_matrix("design.tsv")[:, 3:6], basis * lengths.diagonal(), atol=0.02)


@pytest.mark.parametrize("text", [
    "onset,duration,trial_type\n" + lines("{},{},{}\n"),
    "\ufeffonset;duration;trial_type\r\n" + lines("{};{};{}\r\n").replace(".", ","),
    "Trial Type\tRT\tDURATION\tOnset (s)\n" + lines("{2}\tn/a\t{1}\t{0}\n"),
    "Session 1\n\nonset,duration,condition\n" + lines("{},{},{}\n", EVENTS[::-1]) + ",,\n",
    "onset duration trial_type\n" + lines("{}  {} {}\n"),
    "onset\tduration\ttrial_type\n60\t1\tn/a\nn/a\tn/a\tface\n" + lines("{}\t{}\t{}\n"),
], ids=["commas", "semicolons", "order", "title", "spaces", "missing"])
def test_events_as_people_save_them(clean, text):
    Path("saved.csv").write_text(text, encoding="utf-8")
    assert_array_equal(design("--events", "saved.csv"), clean)


@pytest.mark.parametrize("pattern", ["{}\t{}\t1\n", "{} {} 1\n", "  {:.7e}   {:.7e}   1.0 \r\n",
                                     "{} \t{} 1\n"])
def test_fsls_three_columns(clean, pattern):
    for name, file in dict(face="face.txt", house="sub-1_run2_house.txt").items():
        Path(file).write_text(lines(pattern, [event for event in EVENTS if event[2] == name]))
    assert_array_equal(design("--events", "sub-1_run2_house.txt", "--events", "face.txt"), clean)


def test_conditions_that_look_alike_are_warned_of():
    names = ["face", "Face", "face.", "ｆａｃｅ", "CS+", "CS-"]
    events = write_events("events.tsv", [(20 * n, 5, name) for n, name in enumerate(names)])
    warnings = vol("glm", write_run("bold.nii"), "--events", events, "--contrast", "face").stderr
    assert warnings.count("almost alike") == 3 and "CS" not in warnings


def test_weights_scale_events(clean):
    write_table("weighted.tsv", ["onset", "duration", "trial_type", "modulation"],
                [(*event, -2) for event in EVENTS])
    assert_array_equal(design("--events", "weighted.tsv")["face"], -2 * clean["face"])


@pytest.mark.parametrize("text, cause", [
    ("start,duration,trial_type\n1,2,face\n", "no column 'onset'"),
    ("onset,duration,trial_type\n1,2 s,face\n", "'duration' must hold only numbers"),
    ("onset,duration,trial_type\n1,2,face\n9,-2,face\n", "Event 2 has a negative duration"),
])
def test_faulty_events_are_named(clean, text, cause):
    Path("faulty.csv").write_text(text)
    message = refusal("glm", "bold.nii", "--events", "faulty.csv", "--contrast", "face")
    assert "faulty.csv" in message and cause in message


@pytest.mark.parametrize("name, text, words", [
    ("a.tsv", "x\ty\tz\tnote\n" + lines("{}\t{}\t{}\tok\n", MOTION), []),
    ("a.csv", "Motion\nx;y;z\n" + lines("{};{};{}\n", MOTION).replace(".", ","), []),
    ("a.par", lines("{}  {}  {}  \n", MOTION), []),
    ("a.csv", "wm,ROT_X,ROT_Y,CSF\n" + lines("7,{},{},{}\n", MOTION),
     ["--confound-columns", "csf, rot_*"]),
], ids=["tabs", "semicolons", "mcflirt", "chosen"])
def test_confounds_as_people_save_them(clean, name, text, words):
    Path(name).write_text(text)
    design("--events", "clean.tsv", "--confounds", name, *words)
    assert_array_equal(read_matrix("design.tsv")[:, 2:5], MOTION)


def test_a_confound_may_lack_only_its_start(clean):
    words = ["--events", "clean.tsv", "--confounds", "fd.tsv"]
    write_table("fd.tsv", ["fd"], [["n/a"], *MOTION[1:, :1]])
    assert_array_equal(design(*words)["fd"], [0, *MOTION[1:, 0]])
    write_table("fd.tsv", ["fd"], [*MOTION[:9, :1], ["n/a"], *MOTION[10:, :1]])
    assert "'fd' has no value in row 10" in refusal("glm", "bold.nii", "--contrast", "face", *words)


def test_sidecars_are_inherited_and_the_nearest_wins(clean):
    bold = write_run("study/sub-1/ses-a/func/sub-1_ses-a_task-look_run-1_bold.nii.gz", tr=0)
    write_events("study/task-look_events.tsv")
    write_events("study/sub-1/ses-a/func/sub-1_ses-a_task-look_run-10_events.tsv", EVENTS[:2])
    for name, fields in {"../task-look_bold": {"StartTime": 9},
                         "task-look_bold": {"RepetitionTime": 3},
                         "task-rest_bold": {"RepetitionTime": 1},
                         "sub-1/sub-1_task-look_bold": {"RepetitionTime": 2}}.items():
        Path(f"study/{name}.json").write_text(json.dumps(fields))
    assert_array_equal(design(bold=bold), clean)

    own = Path(bold.replace(".nii.gz", ".json"))
    own.write_text('{"SliceTiming": [0, 1, 0.5, 1.5]}')
    assert_array_equal(design(bold=bold), design("--events", "clean.tsv", "--reference-time", 1))
    own.write_text('{"SliceTiming": [0, 1], "StartTime": 0}')
    assert_array_equal(design(bold=bold), clean)
    own.write_text('{\n"RepetitionTime": 2\n"EchoTime": 1}')
    assert f"{own.name}: This is not a JSON object: see line 3" in refusal(
        "glm", bold, "--contrast", "face")


def test_volume_timing_places_the_frames(clean):
    """Events count from the first frame, wherever the list starts."""
    Path("bold.json").write_text(json.dumps({"VolumeTiming": list(range(6, 134, 2))}))
    assert_array_equal(design("--events", "clean.tsv"), clean)

    bursts = np.arange(64) // 2 * 4.5 + np.arange(64) % 2
    Path("bold.json").write_text(json.dumps({"VolumeTiming": list(bursts)}))
    assert_allclose(design("--events", "clean.tsv")["house"], respond("house", bursts), atol=0.02)
    assert "evenly spaced" in refusal("clean", "bold.nii", "--high-pass", 100)


@pytest.mark.parametrize("fields, cause", [
    ('{"RepetitionTime": "2.5"}', "bold.json: RepetitionTime must be a number"),
    ('{"SliceTiming": ["0", "1"]}', "bold.json: SliceTiming must be a list"),
    ('{"SliceEncodingDirection": "z"}', "bold.json: SliceEncodingDirection is 'z'"),
    ('{"VolumeTiming": [0, 2]}', "bold.nii: VolumeTiming has 2 times, and there are 64 frames"),
    (json.dumps({"VolumeTiming": [1] * 64}), "bold.nii: VolumeTiming must rise"),
    ("[" * 100000, "bold.json: This is not a JSON object"),
], ids=lambda text: text[:20])
def test_a_faulty_sidecar_is_named(fields, cause):
    Path("bold.json").write_text(fields)
    assert cause in refusal("glm", write_run("bold.nii"), "--events", write_events("events.tsv"),
                            "--contrast", "face")


def test_a_condition_after_the_last_frame_is_left_out(clean):
    assert_array_equal(design("--events", write_events("more.tsv", [*EVENTS, (127, 1, "end")])),
                       clean)


@pytest.mark.parametrize("events, words, cause", [
    ([(1, 1, "face")] * 100001, [], "limit is 100000 a run"),
    ([(1, 1, n) for n in range(2001)], [], "conditions: the limit is 2000"),
    ([(1, 1, n) for n in range(2000)], ["--hrf", "dispersion"], "the limit is 4096 columns"),
    ([*EVENTS, (9, 1, "constant")], [], "two columns called 'constant'"),
], ids=["events", "conditions", "columns", "names"])
def test_events_past_the_limits_are_refused(events, words, cause):
    assert cause in refusal("glm", write_run("bold.nii"), "--contrast", "face", *words,
                            "--events", write_events("events.tsv", events))


def test_filters_and_runs_past_the_limits_are_refused():
    long = write_run("long.nii", np.ones((1, 1, 1, 30000), np.float32))
    assert "the limit is 559 columns" in refusal("clean", long, "--low-pass", 5)
    table = write_table("long.tsv", "ab", [(n % 2, n % 3) for n in range(100001)])
    assert "the limit is 100000 frames" in refusal("connectivity", table)


@pytest.fixture
def named():
    write_run("bold.nii")
    write_table("given.tsv", ["go", "go-left", "2 back", "constant"], np.c_[MOTION, np.ones(64)])
    return ["glm", "bold.nii", "--design", "given.tsv", "--noise", "ols", "--contrast"]


@pytest.mark.parametrize("contrast, weights", [
    ("go-left - go", [-1, 1, 0]),
    ("GO−2 back", [1, 0, -1]),
    ("(go + go-left) / 2 - 2 back", [0.5, 0.5, -1]),
    ("-2*go + .5 go-left - -(2 back * 3)", [-2, 0.5, 3]),
])
def test_contrasts_by_name(named, contrast, weights):
    each = run_maps(*named, "go, go-left; 2 back")["effect"]
    assert_allclose(run_maps(*named, contrast)["effect"], each @ weights, atol=1e-6)


@pytest.mark.parametrize("contrast", ["", "go -", "(go", "go)", "go go", "go - go", "go + 1",
                                      "1 -1 0", "go / 0", "go,", "(" * 9999 + "go",
                                      "go," * 256 + "go"],
                         ids=lambda text: text[:9])
def test_a_faulty_contrast_is_refused(named, contrast):
    assert "contrast" in refusal(*named, contrast, status=2)
