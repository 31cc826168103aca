"""The Bayesian GLM, against SPM's and closed-form results, and on runs with a known truth."""
import numpy as np
import pytest
from scipy import ndimage, signal, stats

from glm_kit import FMRI, HAXBY_MASK, HAXBY_RUNS, reference, write_events, write_run, write_table
from harness import expected, needs_data, read_nifti, refusal, vol, vol_json, write_nifti

SHAPE = (16, 16, 12)
FRAMES = 120
DESIGN = np.c_[np.arange(FRAMES) % 24 // 8 == 0, np.arange(FRAMES) % 24 // 8 == 1, np.ones(FRAMES)]


def fit(*words):
    report = vol_json("bayes-glm", *words, "--mean", "mean.nii", "--sd", "sd.nii", "-o", "p.nii")
    return report, *(read_nifti(f"{name}.nii") for name in ("mean", "sd", "p"))


def fit_haxby(prior, design):
    return fit(HAXBY_RUNS[0], "--mask", HAXBY_MASK, "--contrast", "house - face", "--prior", prior,
               "--threshold", 0.5, "--nuisance", "same",
               "--design", FMRI / f"reference/haxby/{design}_design.tsv")


def simulate(weights, carry=0.0, sd=1.0, seed=0, name="bold.nii"):
    """The words that fit a run whose two conditions have these weights, in percent."""
    noise = np.random.default_rng(seed).normal(0, sd, (*weights.shape[:3], FRAMES + 30))
    series = 100 + weights @ DESIGN[:, :2].T + signal.lfilter([1], [1, -carry], noise)[..., 30:]
    return [write_run(name, series.astype(np.float32)), "--design",
            write_table("design.tsv", ["a", "b", "constant"], DESIGN)]


def draw_weights(shape=SHAPE):
    return np.random.default_rng(99).normal(size=(*shape, 2))


@needs_data
def test_the_conjugate_model_on_haxby():
    report, mean, sd, p = fit_haxby("conjugate", "run01")
    wanted = expected("fmri")["haxby"]["bayes_conjugate"]
    stem = "haxby/run01_bayes_conjugate"
    assert report["df"] == pytest.approx(wanted["df"])
    assert report["voxels_over_95_percent"] == wanted["n_ppm_gt_0_95"]
    assert -mean == pytest.approx(reference(f"{stem}_face-house_mean"), rel=1e-4, abs=1e-7)
    assert sd * np.sqrt(1 - 2 / wanted["df"]) == pytest.approx(
        reference(f"{stem}_face-house_scale"), rel=1e-4)
    assert p == pytest.approx(reference(f"{stem}_house-face_ppm"), rel=1e-4)


# SPM's fit with the shrinkage prior was stopped before it had converged.
@needs_data
@pytest.mark.parametrize("prior, tolerance", [("spatial", 0.005), ("shrinkage", 0.1)])
def test_variational_bayes_on_haxby(prior, tolerance):
    report, mean, sd, p = fit_haxby(prior, "shifted_run01")
    assert report["converged"]
    assert np.stack([-mean, sd, p], -1) == pytest.approx(
        reference(f"haxby/shifted_run01_bayes_vb_{prior}"), abs=tolerance)


@pytest.mark.parametrize("words, carry, size", [
    (["--prior", "conjugate"], 0, 1),
    (["--prior", "conjugate", "--scale", "none"], 0, 1),
    (["--prior", "shrinkage", "--noise", "ols"], 0, 0.3),
    (["--prior", "shrinkage"], 0.4, 0.3),
    (["--prior", "shrinkage", "--scale", "none"], 0.4, 0.3),
    (["--prior", "spatial"], 0.4, 1),
    (["--prior", "spatial", "--scale", "none"], 0.4, 1),
])
def test_intervals_cover_at_their_nominal_rate(words, carry, size):
    weights = size * draw_weights()
    _, mean, sd, p = fit(*simulate(weights, carry), "--contrast", "a - b", *words)
    truth = weights[..., 0] - weights[..., 1]
    for level in 0.5, 0.95:
        covered = np.abs(mean - truth) < stats.norm.isf((1 - level) / 2) * sd
        assert covered.mean() == pytest.approx(level, abs=0.025)
    likely = (p > 0.6) & (p < 0.99)
    assert np.mean(truth[likely] > 0) == pytest.approx(p[likely].mean(), abs=0.04)


@pytest.mark.parametrize("prior", ["spatial", "shrinkage"])
def test_a_prior_on_the_constant_makes_intervals_a_little_narrow(prior):
    weights = 0.3 * draw_weights()
    _, mean, sd, _ = fit(*simulate(weights, 0.4), "--contrast", "a - b", "--prior", prior,
                         "--nuisance", "same")
    assert 0.8 < np.mean(np.abs(mean - weights[..., 0] + weights[..., 1]) < 1.96 * sd) < 0.95


def test_white_noise_is_too_sure_of_data_that_carry_over():
    weights = draw_weights()
    _, mean, sd, _ = fit(*simulate(weights, 0.6), "--contrast", "a - b", "--prior", "shrinkage",
                         "--noise", "ols")
    assert np.mean(np.abs(mean - weights[..., 0] + weights[..., 1]) < 1.96 * sd) < 0.85


def test_the_spatial_prior_recovers_a_smooth_map():
    weights = ndimage.gaussian_filter(draw_weights(), (2, 2, 2, 0))
    weights *= 0.5 / weights.std()
    words = [*simulate(weights, 0.3, 2), "--contrast", "a - b", "--nuisance", "same"]
    errors = {prior: np.std(fit(*words, "--prior", prior)[1] - weights[..., 0] + weights[..., 1])
              for prior in ("spatial", "shrinkage", "conjugate")}
    assert errors["spatial"] < 0.6 * errors["shrinkage"] < 0.6 * errors["conjugate"]


def test_runs_are_averaged():
    runs = [simulate(draw_weights((4, 4, 3)), seed=seed, name=f"{seed}.nii") for seed in (1, 2)]
    (_, mean1, sd1, _), (_, mean2, sd2, _) = (fit(*run, "--contrast", "a") for run in runs)
    report, mean, sd, p = fit(*runs[0], *runs[1], "--contrast", "a", "--threshold", -0.2)
    assert report["runs"] == 2
    assert mean == pytest.approx((mean1 + mean2) / 2, abs=1e-6)
    assert sd == pytest.approx(np.hypot(sd1, sd2) / 2, rel=1e-6)
    assert p == pytest.approx(stats.norm.sf(-0.2, mean, sd), abs=1e-6)


def test_confounds_have_a_flat_conjugate_prior():
    words = [*simulate(draw_weights((3, 3, 3))), "--contrast", "a", "--prior", "conjugate",
             "--scale", "none"]
    motion = np.random.default_rng(5).normal(0, 0.01, FRAMES)
    words += ["--confounds", write_table("motion.tsv", ["rot_x"], motion[:, None])]
    _, before, *_ = fit(*words)
    write_run("bold.nii", (read_nifti("bold.nii") + 900 * motion).astype(np.float32))
    assert fit(*words)[1] == pytest.approx(before, abs=1e-4)


@pytest.mark.parametrize("prior", ["spatial", "shrinkage", "conjugate"])
def test_constant_missing_and_lone_voxels(prior):
    words = [*simulate(draw_weights((7, 4, 3))), "--contrast", "a", "--prior", prior]
    mask = np.zeros((7, 4, 3), np.uint8)
    mask[:4] = mask[6, 0, 0] = 1
    _, inside, *_ = fit(*words, "--mask", write_nifti("mask.nii", mask, (3, 3, 3)))
    assert inside[6, 0, 0] != 0 and not inside[mask == 0].any()

    voxels = np.where(mask[..., None], read_nifti("bold.nii"), np.float32(7.1))
    voxels[4, ..., 9] = np.nan
    write_run("bold.nii", voxels)
    _, mean, sd, p = fit(*words)
    assert np.array_equal(mean[mask == 1], inside[mask == 1])
    assert np.isnan([mean[4], sd[4], p[4]]).all() and not np.any([mean[5], sd[5], p[5]])


def test_a_fit_that_does_not_converge_says_so():
    result = vol("bayes-glm", *simulate(draw_weights((4, 4, 3))), "--contrast", "a",
                 "--iterations", 2, "-o", "p.nii", "--json")
    assert "did not converge in 2 iterations" in result.stderr
    assert '"converged": false' in result.stdout


def test_refusals():
    words = ["bayes-glm", write_run("bold.nii"), "--events", write_events("events.tsv"),
             "-o", "p.nii", "--contrast"]
    empty = write_nifti("mask.nii", np.zeros((5, 4, 3), np.uint8), (3, 3, 3))
    assert "mask is empty" in refusal(*words, "face", "--mask", empty)
    assert "house" in refusal(*words, "face - huose", status=2)
    assert "one contrast" in refusal(*words, "face, house", status=2)
    assert "white noise" in refusal(*words, "face", "--prior", "conjugate", "--noise", "ar1",
                                    status=2)
