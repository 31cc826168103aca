import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from glm_kit import FMRI, HAXBY_MASK, fit, reference, run_maps, write_table
from harness import needs_data, read_nifti, refusal, vol, vol_json, write_nifti

AGES = np.array([23, 31, 45, 28, 52, 37, 61, 26, 40])
IS_PATIENT = np.array([1, 0, 0, 1, 1, 0, 1, 0, 0], bool)
GROUPS = np.where(IS_PATIENT, "patient", "control")


@pytest.fixture
def effects():
    maps = np.random.default_rng(0).normal(0.3, 1, (6, 5, 2, 9)).astype(np.float32)
    maps[0] += 2 * IS_PATIENT
    write_nifti("effects.nii", maps)
    write_table("people.tsv", ["participant_id", "age", "group", "hand"],
                zip([f"sub-{n:02}" for n in range(9)], AGES, GROUPS, "RRLRLRRRL"))
    return maps.astype(float)


@needs_data
def test_one_sample_with_all_sign_flips():
    maps = run_maps("group-glm", FMRI / "reference/haxby/perrun_ols_face-house_effect.nii.gz",
                    "--mask", HAXBY_MASK, "--permutations", 5000, "--p-fwe", "p.nii")
    inside = read_nifti(HAXBY_MASK) > 0
    assert_allclose(maps["statistic"], reference("haxby/second_level_face-house_t"), atol=1e-4)
    assert_allclose(maps["z"], reference("haxby/second_level_face-house_z"), atol=1e-4)
    assert_allclose(read_nifti("p.nii")[inside],
                    reference("haxby/second_level_face-house_pfwe")[inside], atol=1e-4)
    assert np.sum(read_nifti("p.nii") <= 0.05) == 13


def test_two_samples(effects):
    maps = run_maps("group-glm", "effects.nii", "--covariates", "people.tsv",
                    "--covariate-columns", "group", "--contrast", "patient - control")
    known = stats.ttest_ind(effects[..., IS_PATIENT], effects[..., ~IS_PATIENT], axis=-1)
    assert_allclose(maps["statistic"], known.statistic, atol=1e-5)


@pytest.mark.parametrize("contrast, weights", [("age", [0, 0, 1, 0]), ("patient", [1, 0, 0, 0]),
                                               ("L", [0, 0, 0, 1])])
def test_covariates_go_with_files_by_subject(effects, contrast, weights):
    order = [4, 0, 8, 2, 7, 1, 3, 6]
    files = [write_nifti(f"sub-{n:02}_effect.nii", effects[..., n]) for n in order[1:] + order[:1]]
    maps = run_maps("group-glm", *files, "--covariates", "people.tsv", "--contrast", contrast)
    design = np.c_[IS_PATIENT, ~IS_PATIENT, AGES, [hand == "L" for hand in "RRLRLRRRL"]][order]
    design = design - design.mean(0) * [0, 0, 1, 1]
    for voxel in np.ndindex(maps["z"].shape):
        effect, variance = fit(design, effects[voxel][order], weights)
        assert_allclose([maps["effect"][voxel], maps["variance"][voxel]],
                        [effect[0], variance[0, 0]], atol=1e-5)


@pytest.mark.parametrize("tail, fold", [("both", np.abs), ("positive", np.positive),
                                        ("negative", np.negative)])
def test_sign_flips_match_brute_force(effects, tail, fold):
    report = vol_json("group-glm", "effects.nii", "--permutations", 1000, "--tail", tail,
                      "--alpha", 0.5, "--p-fwe", "p.nii", "-o", "z.nii")
    signs = np.array(list(itertools.product([1, -1], repeat=9)))
    t = fold(stats.ttest_1samp(effects[..., None, :] * signs, 0, axis=-1).statistic)
    p = np.mean(t.max((0, 1, 2)) >= t[..., :1], axis=-1)
    assert report["permutations"] == 512
    assert_array_equal(read_nifti("p.nii"), p)
    assert_array_equal(fold(read_nifti("z.nii")) > report["threshold"] + 1e-6, p <= 0.5)


def test_reordering_nears_the_exact_test_and_follows_the_seed(effects):
    def permute(seed):
        vol("group-glm", "effects.nii", "--covariates", "people.tsv", "--covariate-columns",
            "group", "--contrast", "patient - control", "--permutations", 8000, "--seed", seed,
            "--p-fwe", "p.nii", "-o", "z.nii")
        return read_nifti("p.nii")

    def find_t(chosen):
        return np.abs(stats.ttest_ind(effects[..., chosen], np.delete(effects, chosen, -1),
                                      axis=-1).statistic)

    maxima = [find_t(list(chosen)).max() for chosen in itertools.combinations(range(9), 4)]
    exact = np.mean(find_t(np.flatnonzero(IS_PATIENT))[..., None] <= maxima, axis=-1)
    assert_allclose(permute(1), exact, atol=0.02)
    assert_array_equal(permute(2), permute(2))
    assert np.any(permute(2) != permute(1))


def test_mistakes_are_named(effects):
    def attempt(*files):
        return refusal("group-glm", *files, "--covariates", "people.tsv", "--contrast", "age")

    files = [write_nifti(f"sub-{n:02}.nii", effects[..., 0]) for n in (1, 2, 12)]
    assert "participant_id sub-12" in attempt(*files)
    assert "9 rows, and there are 10 maps" in attempt("effects.nii", files[0])
    write_table("people.tsv", ["age"], [[age] for age in [*AGES[:8], "n/a"]])
    assert "'age' has no value in row 9" in attempt("effects.nii")
    assert "only one map" in refusal("group-glm", files[0])
