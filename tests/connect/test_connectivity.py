"""Regional series, their matrices, and seed maps."""
import csv
from pathlib import Path

import nibabel
import numpy as np
import pytest
from PIL import Image

from harness import DATA, expected, needs_data, read_nifti, refusal, vol, write_nifti

# Sheared, flipped and of unequal spacing.
AFFINE = np.array([[-3, 0.4, 0, 20], [0.3, 2.5, 0, -12], [0, 0.2, 4, -9], [0, 0, 0, 1]], np.float32)
SHAPE = (13, 11, 5)


def read(path, first=0):
    with open(path, newline="") as file:
        names, *rows = csv.reader(file, delimiter="\t")
    return names[first:], np.array([[cell.replace("n/a", "nan") for cell in row[first:]]
                                    for row in rows], float)


def write(path, values, names=""):
    np.savetxt(path, values, "%.17g", "\t", header="\t".join(names), comments="")
    return path


def connectivity(*words):
    vol("connectivity", *words, "-o", "matrix.tsv")
    return read("matrix.tsv", 1)[1]


def residuals(series, *columns):
    design = np.column_stack([np.ones(len(series)), *columns])
    return series - design @ np.linalg.lstsq(design, series, rcond=None)[0]


def distances(centre):
    world = nibabel.affines.apply_affine(AFFINE, np.moveaxis(np.indices(SHAPE), 0, -1))
    return np.linalg.norm(world - centre, axis=-1)


@pytest.fixture
def run():
    voxels = np.random.default_rng(1).normal(5000, 10, SHAPE + (43,)).astype(np.float32)
    write_nifti("run.nii", voxels, affine=AFFINE)
    return voxels.astype(float)


@needs_data
@pytest.mark.parametrize("name, words", [
    ("correlation", "--exclude WM,Vent,Brain"),
    ("correlation_confounds_removed", "--confound-columns wm,vent,brain"),
    ("partial_correlation", "--exclude WM,Vent,Brain --method partial"),
    ("partial_correlation_ledoit_wolf",
     "--exclude WM,Vent,Brain --method partial --estimator ledoit-wolf")])
def test_resting_matrices_match_the_reference(name, words):
    vol("connectivity", DATA / "fmri/rest/fmri_timeseries.csv", *words.split(),
        "-o", "matrix.tsv", "--report", "report.tsv")
    names, values = read(DATA / f"fmri/reference/rest/{name}.tsv", 1)
    assert read("matrix.tsv", 1)[0] == names
    np.testing.assert_allclose(read("matrix.tsv", 1)[1], values, rtol=0, atol=1e-8)
    shrinkage = expected("fmri")["rest"]["ledoit_wolf_shrinkage"] if "wolf" in name else 0
    assert read("report.tsv")[1][0, -1] == pytest.approx(shrinkage, abs=1e-8)


def test_partial_correlation_recovers_a_chain_under_a_confound():
    random = np.random.default_rng(2)
    truth = np.eye(6) + 0.45 * (np.eye(6, k=1) + np.eye(6, k=-1))
    signals = random.multivariate_normal(np.zeros(6), np.linalg.inv(2 * np.eye(6) - truth), 4000)
    motion = random.normal(size=(4000, 1))
    write("series.tsv", signals + 3 * motion)
    write("motion.tsv", np.hstack([motion, 2 * motion]), ["trans_x", "twice"])
    found = connectivity("series.tsv", "--method", "partial", "--confounds", "motion.tsv")
    np.testing.assert_allclose(found, truth, atol=0.05)
    assert connectivity("series.tsv")[0, 5] > 0.8


def test_fisher_z_of_noise_has_its_nominal_spread():
    series = np.random.default_rng(3).normal(size=(50, 120))
    z = connectivity(write("series.tsv", series), "--fisher")
    np.testing.assert_allclose(z, np.arctanh(np.corrcoef(series.T) * (1 - np.eye(120))), atol=1e-12)
    assert z[np.triu_indices(120, 1)].std() == pytest.approx(47 ** -0.5, rel=0.03)


def test_a_singular_covariance_says_so_and_shrinkage_mends_it():
    series = np.random.default_rng(4).normal(size=(20, 30))
    write("wide.tsv", series)
    assert "singular: there are 30 regions" in refusal("connectivity", "wide.tsv", "--method",
                                                       "partial")
    shrunk = connectivity("wide.tsv", "--method", "partial", "--estimator", "ledoit-wolf")
    assert np.isfinite(shrunk).all()
    write("sum.tsv", np.column_stack([series[:, :2], series[:, :2].sum(1)]), ["a", "b", "both"])
    assert "singular: 'both'" in refusal("connectivity", "sum.tsv", "--method", "partial")


def test_flat_series_and_gaps_are_named():
    series = np.random.default_rng(5).normal(size=(20, 4))
    series[:, 1] = 0.1
    assert "'b'" in vol("connectivity", write("flat.tsv", series, "abcd"), "-o", "m.tsv").stderr
    matrix = read("m.tsv", 1)[1]
    assert np.isnan(matrix[1, [0, 2, 3]]).all()
    assert matrix[0, 3] == pytest.approx(np.corrcoef(series[:, 0], series[:, 3])[0, 1])
    series[6, 2] = np.nan
    assert "'c' has no value in row 7" in refusal("connectivity", write("gap.tsv", series, "abcd"))
    Path("typo.csv").write_text("a,b,c\n1.5,2,3\n#DIV/0!,1,7\n0.5,4,1\n2.5,3,3\n")
    assert "column 'a' holds text" in refusal("connectivity", "typo.csv")


@pytest.mark.parametrize("form", ["bare", "labels", "clock", "pandas", "named rows", "in rows"])
def test_series_are_read_as_people_save_them(form):
    series = np.random.default_rng(6).normal(size=(12, 3))
    lines = [[repr(value) for value in row] for row in series.tolist()]
    lines = {
        "bare": lines,
        "labels": [["2", "17", "53"], *lines],
        "clock": [["time", *"abc"], *([f"{1.89 * i:.2f}", *row] for i, row in enumerate(lines))],
        "pandas": [["", *"012"], *([str(i), *row] for i, row in enumerate(lines))],
        "named rows": list(zip("abc", *lines)),
        "in rows": list(zip(*lines)),
    }[form]
    Path("series.csv").write_text("".join(";".join(line) + "\r\n" for line in lines))
    found = connectivity("series.csv", *["--regions-in-rows"] * (form == "in rows"))
    np.testing.assert_allclose(found, np.corrcoef(series.T), atol=1e-12)


def test_an_atlas_on_another_grid_gives_named_means(run):
    labels = np.random.default_rng(7).choice([0, 3, 70000], SHAPE).astype(np.int32)
    fine = np.pad(labels.repeat(3, 0).repeat(3, 1)[::-1], [(0, 0), (0, 0), (0, 1)],
                  constant_values=9)
    to_coarse = np.diag([-1 / 3, 1 / 3, 1, 1])
    to_coarse[:2, 3] = SHAPE[0] - 2 / 3, -1 / 3
    write_nifti("atlas.nii", fine, affine=AFFINE @ to_coarse)
    Path("atlas.nii.txt").write_text("3 Left\n9 Beyond\n70000 Right\n")
    motion = np.random.default_rng(8).normal(size=(43, 2))

    warning = vol("region-series", "run.nii", "--atlas", "atlas.nii", "--regions", "regions.tsv",
                  "--confounds", write("motion.tsv", motion), "-o", "series.tsv").stderr
    assert "Empty regions" in warning and "'Beyond'" in warning
    names, series = read("series.tsv")
    means = np.column_stack([run[labels == label].mean(0) for label in (3, 70000)])
    assert names == ["Left", "Beyond", "Right"] and np.isnan(series[:, 1]).all()
    np.testing.assert_allclose(series[:, ::2], residuals(means, range(43), motion), atol=1e-8)

    centre = nibabel.affines.apply_affine(AFFINE, np.argwhere(labels == 3).mean(0))
    np.testing.assert_allclose(read("regions.tsv", 1)[1][0], [3, (labels == 3).sum(), *centre],
                               atol=1e-4)
    assert np.isnan(connectivity("series.tsv")[0, 1])


@pytest.mark.parametrize("header", ["", "Name,X (mm),Y (mm),Z (mm),Radius\n"])
def test_spheres_may_overlap_and_skip_missing_values(run, header):
    nearest = np.unravel_index(distances((1, 2, 3)).argmin(), SHAPE)
    run[nearest] = np.nan
    write_nifti("run.nii", run, affine=AFFINE)
    Path("spheres.csv").write_text(header + "a,1,2,3,7\nb,3,2,1,9\nc,19.6,-12,-9,0\n")
    vol("region-series", "run.nii", "--spheres", "spheres.csv", "-o", "series.tsv")
    names, series = read("series.tsv")
    assert names == list("abc")
    np.testing.assert_allclose(series.T, [np.nanmean(run[distances((1, 2, 3)) <= 7], 0),
                                          np.nanmean(run[distances((3, 2, 1)) <= 9], 0),
                                          run[0, 0, 0]], rtol=1e-13)


def test_bad_regions_are_refused(run):
    Path("far.tsv").write_text("x\ty\tz\n500\t0\t0\n")
    write_nifti("soft.nii", np.full(SHAPE, 0.5, np.float32), affine=AFFINE)
    write_nifti("none.nii", np.zeros(SHAPE, np.uint8), affine=AFFINE)
    assert "Every region is empty" in refusal("region-series", "run.nii", "--spheres", "far.tsv")
    assert "whole numbers" in refusal("region-series", "run.nii", "--atlas", "soft.nii")
    assert "none.nii: It is empty" in refusal("seed-map", "run.nii", "--seed-mask", "none.nii")
    assert "seed is empty" in refusal("seed-map", "run.nii", "--world", "500,0,0")
    assert "does not vary" in refusal("calc", "run.nii", "--expression", "a*0+0.3", "then",
                                      "seed-map", "--world", "0,0,0")
    assert "at least 3 frames" in refusal("seed-map", "soft.nii", "--world", "0,0,0")


@pytest.mark.parametrize("dtype, memory", [("f4", "1G"), ("i2", "1G"), ("f4", "96K")])
def test_a_seed_map_is_the_correlation_of_residuals(run, dtype, memory):
    random = np.random.default_rng(9)
    motion = random.normal(size=(43, 3))
    run = (run + 300 * random.normal(size=SHAPE + (3,)) @ motion.T).astype(dtype)
    run[0, 0, 0] = 7
    mask = random.random(SHAPE) > 0.2
    write_nifti("run.nii", run, affine=AFFINE)
    write_nifti("mask.nii", mask.astype(np.uint8), affine=AFFINE)
    vol("seed-map", "run.nii", "--world", "1,2,3", "--mask", "mask.nii", "--memory", memory,
        "--confounds", write("motion.tsv", motion), "--fisher", "-o", "z.nii")

    clean = residuals(run.reshape(-1, 43).T.astype(float), range(43), motion)
    seed = clean[:, (mask & (distances((1, 2, 3)) <= 6)).ravel()].mean(1)
    r = (seed @ clean / np.linalg.norm(seed) / np.linalg.norm(clean, axis=0)).reshape(SHAPE)
    r[0, 0, 0] = 0
    np.testing.assert_allclose(read_nifti("z.nii"), np.arctanh(r) * mask, atol=1e-6)


def test_a_seed_map_finds_a_planted_network():
    random = np.random.default_rng(10)
    planted = np.zeros((70, 40, 2), bool)
    planted[3:9, 3:9] = planted[50:60, 30:38] = True
    run = random.normal(size=planted.shape + (120,))
    run[planted] += 2 * random.normal(size=120)
    run[30, 20, 1, 5] = np.nan
    write_nifti("run.nii", run.astype(np.float32))
    write_nifti("seed.nii", np.ones((2, 2, 1), np.uint8), affine=np.eye(4) + 5 * np.eye(4, k=3)
                + 5 * np.outer([0, 1, 0, 0], [0, 0, 0, 1]))
    vol("seed-map", "run.nii", "--seed-mask", "seed.nii", "--threshold", 0.55, "-o", "r.nii")
    found = read_nifti("r.nii")
    assert np.isnan(found[30, 20, 1])
    np.testing.assert_array_equal(np.nan_to_num(found) != 0, planted)


@pytest.mark.parametrize("size", [2, 150])
def test_a_matrix_is_drawn_the_right_way_round(size):
    matrix = np.zeros((size, size))
    matrix[:size // 2, size // 2:], matrix[size // 2:, :size // 2] = 1, -1
    vol("plot-matrix", write("matrix.tsv", matrix), "--numbers", "-o", "matrix.png")
    pixels = np.asarray(Image.open("matrix.png").convert("RGB"))
    red, blue = (np.median(np.argwhere((pixels == colour).all(-1)), 0)
                 for colour in [(0xb4, 0x04, 0x26), (0x3b, 0x4c, 0xc0)])
    assert red[0] + 50 < blue[0] and red[1] > blue[1] + 50
