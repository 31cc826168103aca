"""Thresholds and cluster tables."""
import nibabel
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from glm_kit import FMRI, HAXBY_MASK
from harness import (TEMPLATES, apply, expected, needs_data, read_nifti, refusal, vol, vol_json,
                     write_nifti)


@needs_data
@pytest.mark.parametrize("noise", ["ols", "ar1"])
@pytest.mark.parametrize("correction", ["fdr", "bonferroni"])
def test_nilearns_thresholds(noise, correction):
    words = ["significance", FMRI / f"reference/haxby/fixed_{noise}_face-house_z.nii.gz",
             "--correction", correction, "-o", "kept.nii"]
    known = expected("fmri")["haxby"][f"fixed_{noise}_{correction}_0.05_two_sided"]
    report = vol_json(*words, "--mask", HAXBY_MASK)
    assert report == dict(threshold=pytest.approx(known["z_threshold"], abs=1e-4), tests=530,
                          positive=known["n_positive"], negative=known["n_negative"])
    assert np.count_nonzero(read_nifti("kept.nii")) == known["n_positive"] + known["n_negative"]
    assert vol_json(*words) == report


@pytest.mark.parametrize("tail", ["both", "positive", "negative"])
def test_corrections_follow_their_definitions(tail):
    z = np.random.default_rng(0).normal(0, 2, (9, 8, 7)).astype(np.float32)
    p = dict(both=2 * stats.norm.sf(np.abs(z)), positive=stats.norm.sf(z),
             negative=stats.norm.cdf(z))[tail]
    ranked = np.sort(p, axis=None)
    limits = dict(none=0.02, bonferroni=0.02 / p.size,
                  fdr=ranked[ranked <= 0.02 * np.arange(1, p.size + 1) / p.size].max())
    for correction, limit in limits.items():
        kept = apply("significance", z, "--correction", correction, "--alpha", 0.02, "--tail", tail)
        assert_array_equal(kept, np.where(p <= limit, z, 0))


def test_nothing_may_survive():
    assert not apply("significance", np.full((3, 3, 3), 0.5, np.float32)).any()
    assert vol_json("significance", "in.nii")["threshold"] is None


@needs_data
@pytest.mark.parametrize("folder, z, table, words", [
    ("haxby", "fixed_ar1_face-house_z", "fixed_ar1_face-house", []),
    ("localizer", "realigned_places_z", "realigned_places",
     ["--tail", "positive", "--min-voxels", 10]),
])
def test_nilearns_cluster_tables(folder, z, table, words):
    ours = vol_json("clusters", FMRI / f"reference/{folder}/{z}.nii.gz", *words)
    lines = (FMRI / f"reference/{folder}/{table}_clusters.tsv").read_text().splitlines()
    theirs = [line.split("\t") for line in lines[1:]]
    assert len(ours) == len(theirs)
    for row, (name, *peak, size) in zip(ours, theirs):
        assert f"{row['cluster']}{' abc'[row['peak'] - 1]}".strip() == name
        assert_allclose([row[key] for key in ("x", "y", "z", "value")], np.float64(peak), atol=1e-3)
        assert row["peak"] > 1 or int(row["volume"]) == int(size)


def test_peaks_are_named_on_the_right_side():
    """The map's x runs the other way from the atlas's."""
    affine = np.array([[-4, 0, 0, 80], [0, 4, 0, -100], [0, 0, 4, -60], [0, 0, 0, 1]])
    z = np.zeros((41, 50, 40), np.float32)
    z[10:12, 20, 29] = 5, 4
    z[26:28, 18, 13] = -6, -7
    z[0, 0, :2] = 3.5
    z[20, 20, 20] = 9
    rows = vol_json("clusters", write_nifti("z.nii", z, affine=affine), "--atlas",
                    TEMPLATES / "aal.nii.gz")
    assert [(row["x"], row["value"], row["volume"], row["region"]) for row in rows] == [
        (-28, -7, 128, "Hippocampus_L"), (40, 5, 128, "Precentral_R"), (80, 3.5, 128, None)]


@pytest.mark.parametrize("map_code, atlas_code, warns",
                         [(1, 4, True), (1, 2, False), (2, 4, False)])
def test_only_a_scan_against_a_template_is_warned_of(map_code, atlas_code, warns):
    for name, code in ("z.nii", map_code), ("atlas.nii", atlas_code):
        image = nibabel.Nifti1Image(np.full((3, 3, 3), 5, np.float32), None)
        image.set_sform(np.eye(4), code)
        nibabel.save(image, name)
    assert ("scanner's space" in vol("clusters", "z.nii", "--atlas", "atlas.nii").stderr) == warns


def test_a_map_with_no_clusters_or_many_frames():
    vol("clusters", write_nifti("z.nii", np.ones((4, 4, 4), np.float32)), "-o", "none.tsv")
    assert open("none.tsv").read() == "cluster\tpeak\tx\ty\tz\tvalue\tvoxels\tvolume\n"
    for operation in ("clusters", "significance"):
        assert "2 frames" in refusal(operation, write_nifti("two.nii", np.ones((4, 4, 4, 2))))
