"""Dynamic causal models against SPM's results, and against simulations with a known truth."""
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from dcm_kit import (INPUTS, MATCHED, REGIONS, RIVALS, SHARED, dcm, predict, read_column,
                     read_means, read_numbers, simulate, write_table)
from harness import DATA, expected, needs_data, vol, write_nifti

TRUTHS = {
    "matched": {"B[faces] EVC->OFA": 0.25, "B[places] EVC->PPA": 0.3},
    "swapped": {"B[faces] EVC->PPA": 0.25, "B[places] EVC->OFA": 0.3},
    "none": {},
}
each_model = pytest.mark.parametrize("name", TRUTHS)


def fit_localizer(*words):
    return dcm(RIVALS, *words, series=DATA / "fmri/dcm/task_timeseries.tsv",
               timing=("--inputs", DATA / "fmri/dcm/task_inputs.tsv", "--tr", 2))


def reference(name, kind):
    return DATA / f"fmri/reference/dcm/task_{name}_{kind}.tsv"


def beside_spm(name, column):
    ours = read_column("posterior.tsv", "parameter", column)
    theirs = read_column(reference(name, "posterior"), "parameter", column)
    assert list(ours) == list(theirs)
    return np.array(list(ours.values())), np.array(list(theirs.values()))


def compared(column):
    return read_column("comparison.tsv", "model", column)


def report():
    return json.loads(Path("report.json").read_text())


@needs_data
@each_model
def test_the_posterior_is_spms(name):
    assert fit_localizer("--only", name) == ""
    np.testing.assert_array_equal(*beside_spm(name, "prior_mean"))
    np.testing.assert_array_equal(*beside_spm(name, "prior_variance"))
    np.testing.assert_allclose(*beside_spm(name, "posterior_mean"), atol=0.03)
    np.testing.assert_allclose(*beside_spm(name, "posterior_sd"), rtol=0.05)

    theirs = expected("fmri")["dcm_task"][name]
    for field, gap in dict(free_energy=0.5, data_scale=1e-6, noise_log_precision=0.01,
                           variance_explained_percent=0.2).items():
        assert report()[field] == pytest.approx(theirs[field], abs=gap)


@needs_data
@each_model
def test_the_same_parameters_give_spms_prediction(name):
    """The two fits stop up to 0.01 apart, so each prediction goes with its own means."""
    fit_localizer("--only", name)
    inputs = read_numbers(DATA / "fmri/dcm/task_inputs.tsv")
    np.testing.assert_allclose(read_numbers("predicted.tsv"), predict(read_means(), inputs),
                               atol=1e-9)
    np.testing.assert_allclose(predict(read_means(reference(name, "posterior")), inputs),
                               read_numbers(reference(name, "predicted")), atol=0.005)


@needs_data
def test_matched_beats_swapped_and_none():
    fit_localizer()
    energies = np.array(list(compared("free_energy").values()))
    odds = np.exp(energies - energies[0])
    assert report()["model"] == "matched"
    assert energies[0] - energies[1] == pytest.approx(3.36, abs=0.1)
    assert energies[0] - energies[2] > 200
    np.testing.assert_allclose(list(compared("probability").values()), odds / odds.sum())


@needs_data
def test_the_full_haemodynamics_stay_near_spm():
    energies = {}
    for name in TRUTHS:
        fit_localizer("--only", name, "--hemodynamics", "nonlinear")
        ours, theirs = beside_spm(name, "posterior_mean")
        assert np.all(np.abs(ours - theirs) < beside_spm(name, "posterior_sd")[1])
        energies[name] = report()["free_energy"]
    assert energies["none"] < min(energies["matched"], energies["swapped"]) - 100


@each_model
def test_the_model_that_made_the_data_wins(name):
    simulate(TRUTHS[name])
    assert dcm(RIVALS) == ""
    assert report()["model"] == name and compared("probability")[name] > 0.95


def test_intervals_cover_the_truth():
    scores = []
    truth, _ = simulate(TRUTHS["matched"], noise=0)
    clean = read_numbers("series.tsv")
    for seed in range(12):
        write_table("series.tsv", REGIONS,
                    clean + np.random.default_rng(seed).normal(0, 0.05, clean.shape))
        dcm(SHARED + MATCHED)
        means, deviations = read_means(), read_column("posterior.tsv", "parameter", "posterior_sd")
        scores += [(means[name] - truth[name]) / deviations[name] for name in truth]
        assert max(deviations[name] for name in TRUTHS["matched"]) < 0.05
    assert np.mean(np.abs(scores) < 1.96) >= 0.9


@pytest.mark.parametrize("haemodynamics, gap", [("linearized", 1e-9), ("nonlinear", 2e-3)])
def test_the_prediction_follows_the_equations(haemodynamics, gap):
    _, inputs = simulate({"B[faces] OFA->OFA": -0.5, "C places->PPA": 0.3}, blocks=4)
    dcm(SHARED + "faces modulates OFA\nplaces drives PPA", "--hemodynamics", haemodynamics,
        "--reference-time", 1.5, "--echo-time", 0.03)
    assert read_means()["B[faces] OFA->OFA"] < -0.2
    np.testing.assert_allclose(
        read_numbers("predicted.tsv"),
        predict(read_means(), inputs, haemodynamics == "nonlinear", 12, 0.03), atol=gap)


def test_events_and_sidecars_give_what_sampled_inputs_do():
    simulate(TRUTHS["matched"], blocks=6)
    dcm(SHARED + MATCHED)
    sampled = read_means()

    Path("series.tsv").rename("sub-1_task-a_timeseries.tsv")
    Path("events.tsv").rename("task-a_events.tsv")
    Path("task-a_timeseries.json").write_text('{"RepetitionTime": 2}')
    summed = SHARED.replace("regions", "input visual = faces + Places + other things\nregions")
    dcm(summed + MATCHED, series="sub-1_task-a_timeseries.tsv", timing=())
    assert read_means() == pytest.approx(sampled, abs=1e-6)


def test_a_bids_run_needs_only_its_regions_and_a_model():
    simulate(TRUTHS["swapped"])
    Path("sub-1/func").mkdir(parents=True)
    run = write_nifti("sub-1/func/sub-1_task-a_bold.nii",
                      7 * read_numbers("series.tsv").T.reshape(3, 1, 1, -1), (10, 10, 10))
    Path("events.tsv").rename("sub-1/func/sub-1_task-a_events.tsv")
    Path("task-a_bold.json").write_text('{"RepetitionTime": 2}')
    Path("spheres.csv").write_text("name,x,y,z\nEVC,0,0,0\nOFA,10,0,0\nPPA,20,0,0\n")
    Path("models.txt").write_text(RIVALS.replace("visual", "faces, places, other things"))
    vol("clean", run, "--scale", "percent", "then", "region-series", "--spheres", "spheres.csv",
        "then", "dcm", "--models", "models.txt", "--comparison", "comparison.tsv")
    assert compared("probability")["swapped"] > 0.95


def test_an_instant_is_a_pulse_of_unit_area():
    _, inputs = simulate({}, blocks=3)
    Path("events.tsv").write_text("onset\tduration\ttrial_type\n8\t0\tvisual\n32\t0\tvisual\n")
    dcm(SHARED, timing=("--events", "events.tsv", "--tr", 2))
    inputs[:] = 0
    inputs[[64, 256], 0] = 8
    assert read_numbers("predicted.tsv").max() > 0.1
    np.testing.assert_allclose(read_numbers("predicted.tsv"), predict(read_means(), inputs),
                               atol=1e-9)


def test_confounds_are_set_aside():
    simulate({}, blocks=4)
    motion = np.random.default_rng(1).normal(0, 0.1, (48, 1))
    words = ("--confounds", write_table("motion.tsv", ["motion"], motion))
    dcm(SHARED, *words)
    clean = read_means()
    write_table("series.tsv", REGIONS, read_numbers("series.tsv") + motion * [2, -1, 3])
    dcm(SHARED, *words)
    assert read_means() == pytest.approx(clean, abs=1e-5)


def test_a_fit_that_does_not_converge_says_so():
    simulate({}, blocks=4)
    assert "did not converge in 2 iterations" in dcm(SHARED, "--iterations", 2)
    assert report()["converged"] is False and compared("converged") == {"model": 0}


def test_a_fit_to_noise_says_so():
    simulate({"C visual->EVC": 0})
    assert "explains only 0% of the variance" in dcm(SHARED)


@pytest.mark.parametrize("timing, message", [
    (("--inputs", "inputs.tsv"), "Give --tr"),
    (("--tr", 2), "Give --events"),
    (("--inputs", "short.tsv", "--tr", 2), "100 rows, which is no multiple of the 36 frames"),
    (("--inputs", "short.tsv", "--tr", 2, "--input-step", 0.125), "The inputs end at 12.5 s"),
    (("--events", "late.tsv", "--tr", 2), "'visual' is zero all through the run"),
])
def test_bad_timing_is_refused(timing, message):
    write_table("short.tsv", INPUTS, simulate({}, blocks=3)[1][:100])
    Path("events.tsv").unlink()
    Path("late.tsv").write_text("onset\tduration\ttrial_type\n3000\t12000\tvisual\n")
    assert message in dcm(SHARED, timing=timing, status=1)


@pytest.mark.parametrize("rows, value, message", [
    (4, np.nan, "series.tsv: The column 'OFA' has no value in row 5"),
    (slice(None), 7, "'OFA' is constant"),
])
def test_bad_series_are_refused(rows, value, message):
    simulate({}, blocks=3)
    series = read_numbers("series.tsv")
    series[rows, 1] = value
    write_table("series.tsv", REGIONS, series)
    assert message in dcm(SHARED, status=1)


def count_pixels(path, colour):
    return np.all(np.array(Image.open(path).convert("RGB")) == colour, axis=-1).sum(axis=1)


def test_the_pictures_show_the_fit():
    simulate(TRUTHS["matched"], blocks=6)
    dcm(SHARED + MATCHED, "--fit-picture", "fit.png", "--model-picture", "model.png")
    for curve in (0x00, 0x72, 0xb2), (0xd5, 0x5e, 0x00):
        assert all(panel.sum() > 500 for panel in np.split(count_pixels("fit.png", curve), 3))
    assert count_pixels("model.png", (0xb2, 0x18, 0x2b)).sum() > 500
    assert count_pixels("model.png", (0x00, 0x79, 0x5a)).sum() > 50
