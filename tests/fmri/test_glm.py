import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage, stats

from glm_kit import (FMRI, HAXBY_MASK, HAXBY_RUNS, LOCALIZER, fit, make_series, read_matrix,
                     read_table, reference, run_maps, t_to_z, write_events, write_run,
                     write_table)
from harness import expected, needs_data, read_nifti, refusal, vol, vol_json, write_nifti

HAXBY = ["--contrast", "face - house", "--mask", HAXBY_MASK]
HAXBY_DESIGN = FMRI / "reference/haxby/run01_design.tsv"
OWN = ["--events", "events.tsv", "--contrast", "face - house"]


def percent(series):
    return 100 * (series.astype(float) / series.mean(dtype=float) - 1)


@pytest.fixture
def series():
    write_events("events.tsv")
    write_run("bold.nii")
    return make_series()


@needs_data
@pytest.mark.parametrize("noise", ["ols", "ar1"])
def test_a_supplied_design_gives_nilearns_maps(noise):
    maps = run_maps("glm", HAXBY_RUNS[0], *HAXBY, "--noise", noise, "--design", HAXBY_DESIGN)
    for ours, theirs in dict(z="z", statistic="t", effect="effect", variance="variance").items():
        assert_allclose(maps[ours], reference(f"haxby/run01_{noise}_face-house_{theirs}"),
                        atol=1e-3)


@needs_data
def test_an_f_test_gives_nilearns_map():
    maps = run_maps("glm", HAXBY_RUNS[0], "--mask", HAXBY_MASK, "--noise", "ols", "--design",
                    HAXBY_DESIGN, "--contrast",
                    "bottle, cat, chair, face, house, scissors, scrambledpix, shoe")
    assert_allclose(maps["statistic"], reference("haxby/run01_ols_anycategory_F"), atol=1e-3)


@needs_data
@pytest.mark.parametrize("noise", ["ols", "ar1"])
def test_a_run_from_its_sidecars(noise):
    maps = run_maps("glm", HAXBY_RUNS[0], *HAXBY, "--noise", noise)
    assert read_table("design.tsv").dtype.names == read_table(HAXBY_DESIGN).dtype.names
    assert_allclose(read_matrix("design.tsv"), read_matrix(HAXBY_DESIGN), atol=0.02)
    assert_allclose(maps["z"], reference(f"haxby/run01_{noise}_face-house_z"), atol=0.1)


@needs_data
@pytest.mark.parametrize("noise", ["ols", "ar1"])
def test_fixed_effects_of_twelve_runs(noise):
    report = vol_json("glm", *HAXBY_RUNS, *HAXBY, "--noise", noise, "-o", "z.nii")
    z = read_nifti("z.nii")
    known = expected("fmri")["haxby"][f"fixed_{noise}_z"]
    assert (report["df"], report["runs"]) == (1296, 12)
    assert_allclose(z, reference(f"haxby/fixed_{noise}_face-house_z"), atol=0.25)
    assert list(np.unravel_index(z.argmin(), z.shape)) == known["min_index"]
    assert abs(np.sum(z > 3.09) - known["n_above"]) <= 3
    assert abs(np.sum(z < -3.09) - known["n_below_negative"]) <= 3


@needs_data
def test_shifted_onsets_reach_far_into_the_tail():
    vol("glm", *HAXBY_RUNS, *HAXBY, "--reference-time", 5, "-o", "z.nii")
    assert_allclose(read_nifti("z.nii"), reference("haxby/shifted_fixed_ar1_face-house_z"),
                    atol=0.25)


@needs_data
def test_smoothing_with_reflected_edges_matches_the_reference():
    z = run_maps("smooth", HAXBY_RUNS[0], "--fwhm", 6, "--boundary", "reflect", "-o", "smooth.nii",
                 "then", "glm", *HAXBY, "--design", HAXBY_DESIGN, "--noise", "ols")["z"]
    assert_allclose(read_nifti("smooth.nii")[..., 0], reference("haxby/run01_vol0_smooth6mm"),
                    rtol=1e-4)
    assert_allclose(z, reference("haxby/run01_ols_smooth6mm_face-house_z"), atol=1e-3)


@needs_data
def test_the_localizer_finds_its_sidecars_after_smoothing():
    inside = reference("localizer/mask") > 0
    z = run_maps("smooth", LOCALIZER, "--fwhm", 8, "--boundary", "reflect",
                 "then", "glm", "--contrast",
                 "house + scene - face - body", "--mask",
                 FMRI / "reference/localizer/mask.nii.gz")["z"]
    known = reference("localizer/unrealigned_places_z")
    assert_allclose(read_matrix("design.tsv"), read_matrix(FMRI / "reference/localizer/design.tsv"),
                    atol=0.02)
    assert z.argmax() == known.argmax()
    assert np.corrcoef(z[inside], known[inside])[0, 1] > 0.999


@pytest.mark.parametrize("noise", ["ols", "ar1"])
def test_t_and_f_across_runs_of_different_lengths(noise):
    runs = [make_series(64), make_series(100, seed=1)]
    words = ["glm", write_run("a.nii", runs[0]), write_run("b.nii", runs[1]), "--noise", noise,
             "--events", write_events("events.tsv"), "--events", "events.tsv", "--contrast"]
    t = run_maps(*words, "face - house")
    f = run_maps(*words, "face, house, face - house")
    designs = [design[:, design.any(0)] for design in np.split(read_matrix("design.tsv"), [64])]
    df = 164 - 5 - 6

    for voxel in np.ndindex(t["z"].shape):
        fits = [fit(design, percent(run[voxel]), np.eye(2, design.shape[1]), noise)
                for design, run in zip(designs, runs)]
        effects, covariance = map(sum, zip(*fits))
        effect, variance = effects @ [1, -1], covariance @ [1, -1] @ [1, -1]
        ratio = effects @ np.linalg.solve(covariance, effects) / 2
        assert_allclose([t[name][voxel] for name in ("effect", "variance", "z")],
                        [effect / 2, variance / 4, t_to_z(effect / variance**0.5, df)], atol=1e-5)
        assert_allclose([f["statistic"][voxel], f["z"][voxel], *f["effect"][voxel]],
                        [ratio, stats.norm.isf(stats.f.sf(ratio, 2, df)), *effects / 2], atol=1e-4)


@pytest.mark.parametrize("scale", ["percent", "none"])
def test_the_fitted_series_is_in_the_datas_units(series, scale):
    maps = run_maps("glm", "bold.nii", *OWN, "--noise", "ols", "--scale", scale, "--fitted",
                    "fitted.nii")
    design = read_matrix("design.tsv")
    weights = series @ np.linalg.pinv(design).T
    unit = series.mean(-1) / 100 if scale == "percent" else 1
    assert_allclose(read_nifti("fitted.nii"), weights @ design.T, atol=1e-4)
    assert_allclose(maps["effect"], (weights[..., 0] - weights[..., 1]) / unit, atol=1e-5)
    assert vol_json("info", "fitted.nii")["tr"] == 2


def test_flat_missing_masked_and_demeaned_voxels(series):
    plain = run_maps("glm", "bold.nii", *OWN)["z"]
    series[0, 0, 0] = 0
    series[1, 0, 0] = 7.3
    series[2, 0, 0, 5] = np.nan
    series[3, 0, 0] -= series[3, 0, 0].mean()
    mask = np.ones(plain.shape, np.uint8)
    mask[4, 0, 0] = 0
    z = run_maps("glm", write_run("odd.nii", series), *OWN, "--mask",
                 write_nifti("mask.nii", mask, (3, 3, 3)))["z"]
    assert_allclose(z[:, 0, 0], [0, 0, np.nan, plain[3, 0, 0], 0], atol=1e-5)
    assert_array_equal(z[:, 1:], plain[:, 1:])


@pytest.mark.parametrize("operation", ["glm", "bayes-glm"])
def test_maps_that_a_missing_frame_empties_are_warned_of(series, operation):
    series[..., 5] = np.nan
    assert "maps are empty" in vol(operation, write_run("odd.nii", series), *OWN,
                                   "-o", "z.nii").stderr


def test_a_run_larger_than_the_budget(series):
    write_run("long.nii", make_series(200, (34, 33, 4)))
    words = ["smooth", "long.nii", "--fwhm", 4, "then", "glm", *OWN, "-o"]
    vol(*words, "free.nii")
    vol(*words, "tight.nii", "--memory", "2M")
    assert_array_equal(read_nifti("tight.nii"), read_nifti("free.nii"))


def test_the_picture_has_a_band_for_each_column(series):
    vol("glm", "bold.nii", *OWN, "-o", "z.nii", "--design-picture", "design.png")
    pixels = np.asarray(Image.open("design.png").convert("RGB")).astype(int)
    is_coloured = np.any(np.abs(pixels[..., 0] - pixels[..., 2]) > 100, axis=0)
    assert ndimage.label(is_coloured)[1] == 5


def test_a_doubtful_tr_is_warned_of(series):
    assert "unknown TR" in vol("glm", write_run("one.nii", tr=1), *OWN, "-o", "z.nii").stderr
    assert "unknown TR" not in vol("glm", "one.nii", *OWN, "--tr", 1, "-o", "z.nii").stderr
    with open("bold.json", "w") as sidecar:
        json.dump({"RepetitionTime": 2.5}, sidecar)
    assert "2.5 s in the sidecar and 2 s in" in vol("glm", "bold.nii", *OWN, "-o", "z.nii").stderr


def test_the_history_replays(series):
    vol("glm", "bold.nii", *OWN, "--hrf", "derivative", "-o", "z.nii")
    with open("again.vol", "w") as recipe:
        recipe.write(vol("history", "z.nii").stdout)
    vol("run", "again.vol", "bold.nii", "-o", "again.nii")
    assert_array_equal(read_nifti("again.nii"), read_nifti("z.nii"))


@pytest.mark.parametrize("words, status, parts", [
    (["bold.nii", "--events", "events.tsv", "--contrast", "face - hose"], 2, ["'hose'", "house"]),
    (["bold.nii", "--events", "events.tsv", "--contrast", "zebra"], 2, ["'zebra'", "face, house"]),
    (["no-tr.nii", *OWN], 1, ["no-tr.nii", "TR", "--tr"]),
    (["bold.nii", *OWN, "--tr", 2000], 1, ["milliseconds"]),
    (["alone/bold.nii", "--contrast", "face"], 1, ["alone/bold.nii", "--events"]),
    (["bold.nii", "bold.nii", *OWN], 1, ["events files, 1", "runs, 2"]),
    (["bold.nii", *OWN, "--confounds", "short.tsv"], 1, ["short.tsv", "63 rows", "64 frames"]),
    (["bold.nii", *OWN, "--confounds", "twice.tsv"], 1, ["rank deficient", "'c'", "'a', 'b'."]),
    (["bold.nii", *OWN, *["--confounds", "twice.tsv"] * 2], 1, ["--confounds, 2", "runs, 1"]),
    (["bold.nii", *OWN, "--confounds", "twice.tsv", "--confound-columns", "a,rot_*"], 2,
     ["twice.tsv", "'rot_*'"]),
    (["bold.nii", *OWN, "--high-pass", 4], 1, ["degrees of freedom"]),
    (["bold.nii", *OWN, "--high-pass", 0.01], 2, ["For 0.01 Hz, give 100"]),
    (["bold.nii", *OWN, "--design", "twice.tsv"], 2, ["--events or --design"]),
    (["bold.nii", *OWN, "--tr", 0.1], 2, ["after the run ends", "'house' has no response"]),
    (["bold.nii", *OWN, "--mask", "empty.nii"], 1, ["empty.nii", "is empty"]),
    (["bold.nii", *OWN, "--mask", "other.nii"], 1, ["other.nii", "resample"]),
    (["empty.nii", *OWN], 1, ["empty.nii", "one frame"]),
], ids=lambda value: json.dumps(value[-1]) if isinstance(value, list) else "")
def test_a_mistake_is_named(series, words, status, parts):
    write_run("no-tr.nii", tr=0)
    write_run("alone/bold.nii")
    write_table("short.tsv", ["a"], [[n] for n in range(63)])
    write_table("twice.tsv", "abc", [[n % 3, n % 5, n % 3 - 2 * (n % 5)] for n in range(64)])
    write_nifti("empty.nii", np.zeros((5, 4, 3), np.uint8), (3, 3, 3))
    write_nifti("other.nii", np.ones((5, 4, 3), np.uint8))
    message = refusal("glm", *words, "-o", "z.nii", status=status)
    assert all(part in message for part in parts), message
