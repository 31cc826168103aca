"""Decoding and the searchlight, against scikit-learn's results and on runs with a known truth."""
import numpy as np
import pytest
from PIL import Image
from scipy import optimize, signal

from glm_kit import (FMRI, HAXBY_MASK, HAXBY_RUNS, read_table, reference, write_events, write_run,
                     write_table)
from harness import (SANITIZED, expected, needs_data, read_nifti, refusal, vol, vol_json,
                     write_nifti)

SHAPE = (5, 4, 3)
BLOCK = 5  # frames, of which the last is rest
HAXBY = [*HAXBY_RUNS, "--mask", HAXBY_MASK]
SOFT = ["--cost", 0.01]  # on noise, the SVM then ends far sooner
heavy = pytest.mark.skipif(SANITIZED, reason="smaller cases cover the same code")


def simulate(patterns, runs=4, repeats=3, seed=0, lag=0):
    """Writes runs with drift and slow noise, in which each class adds its pattern."""
    random = np.random.default_rng(seed)
    paths, samples, labels = [], [], []
    for run in range(runs):
        order = random.permutation([*patterns] * repeats)
        frames = BLOCK * len(order) + lag
        voxels = signal.lfilter([1], [1, -0.6], random.normal(size=(*SHAPE, frames)))
        voxels += 100 + random.normal(size=(*SHAPE, 1)) * np.linspace(0, 9, frames)
        times = [BLOCK * block + lag + np.arange(BLOCK - 1) for block in range(len(order))]
        for name, during in zip(order, times):
            voxels[..., during] += np.asarray(patterns[name])[..., None]

        paths.append(write_run(f"run-{run}_bold.nii", voxels.astype(np.float32)))
        write_events(f"run-{run}_events.tsv", [(2 * BLOCK * block, 2 * (BLOCK - 1), name)
                                               for block, name in enumerate(order)])
        rest = signal.detrend(voxels)
        samples.append((rest / rest.std(-1, keepdims=True))[..., np.concatenate(times)])
        labels += [*np.repeat(order, BLOCK - 1)]
    return paths, np.concatenate(samples, -1), np.array(labels)


def blob(height):
    pattern = np.zeros(SHAPE)
    pattern[1, 1, 1] = height
    return pattern


def write_mask(mask):
    return write_nifti("mask.nii", mask.astype(np.uint8), (3, 3, 3))


@heavy
@needs_data
@pytest.mark.parametrize("key, classes", [("svm_face_house", ["--classes", "house,face"]),
                                          ("svm_8way", [])])
def test_haxby(key, classes):
    wanted = expected("fmri")["haxby"][key]
    result = vol_json("decode", *HAXBY, *classes, "--confusion", "confusion.tsv")
    assert (result["correct"], result["total"]) == (wanted["correct"], wanted["n"])
    assert result["accuracy"] == pytest.approx(wanted["accuracy"], abs=1e-4)
    assert result["correct_per_run"] == wanted["correct_per_run"]
    if not classes:
        assert np.array_equal(read_table("confusion.tsv"),
                              read_table(FMRI / "reference/haxby/mvpa_8way_confusion.tsv"))


@heavy
@needs_data
def test_the_haxby_searchlight():
    result = vol_json("searchlight", *HAXBY, "--classes", "face,house", "-o", "map.nii")
    frames = 216 * (read_nifti("map.nii") - reference("haxby/searchlight6mm_face-house_accuracy"))
    assert np.abs(frames).round().max() <= 1
    assert result["best_index"] == expected("fmri")["haxby"]["searchlight"]["max_index"]


def test_the_weights_solve_the_svm():
    runs, samples, labels = simulate({"a": blob(2), "b": blob(0)}, runs=2, repeats=2)
    mask = np.zeros(SHAPE, bool)
    mask[:2, :2, 1] = True
    vol("decode", *runs, "--classes", "b, a", "--mask", write_mask(mask), "--cost", 0.3,
        "--weights", "weights.nii")

    signs = np.where(labels == "b", 1.0, -1)
    z = samples[mask] * signs
    alphas = optimize.minimize(lambda a: np.sum((z @ a)**2) / 2 - a.sum(), 0 * signs, tol=1e-12,
                               bounds=[(0, 0.3)] * len(signs),
                               constraints={"type": "eq", "fun": signs.dot}).x
    weights = read_nifti("weights.nii")
    assert weights[mask] == pytest.approx(z @ alphas, abs=3e-3)
    assert weights[1, 1, 1] < -0.5 and not weights[~mask].any()


def test_each_pair_has_its_weights():
    runs, *_ = simulate({"a": blob(6), "b": blob(0), "c": blob(-6)})
    vol("decode", *runs, "--classes", "b,a,c", "--weights", "weights.nii")
    assert np.sign(read_nifti("weights.nii")[1, 1, 1]).ravel().tolist() == [-1, 1, 1]


@heavy
def test_labels_that_mean_nothing_decode_at_chance_with_an_honest_p():
    results = [vol_json("decode", *simulate(dict.fromkeys("ab", 0), seed=seed)[0],
                        "--permutations", 19, "--seed", seed, *SOFT) for seed in range(30)]
    p = np.array([result["p"] for result in results])
    assert np.mean([result["accuracy"] for result in results]) == pytest.approx(0.5, abs=0.04)
    assert p.mean() == pytest.approx(0.53, abs=0.12) and np.sum(p <= 0.05) <= 4


def test_an_effect_has_the_least_p_and_the_seed_decides_the_shuffles():
    runs, *_ = simulate({"a": blob(8), "b": blob(-8)})
    assert vol_json("decode", *runs, "--permutations", 99)["p"] == 0.01

    runs, *_ = simulate(dict.fromkeys("ab", 0))
    p = [vol_json("decode", *runs, "--permutations", 60, "--seed", seed, *SOFT)["p"]
         for seed in (1, 1, 2, 3)]
    assert p[0] == p[1] and len(set(p)) > 1


def test_the_scale_of_one_run_does_not_reach_the_others():
    runs, *_ = simulate({"a": blob(2), "b": blob(0)})
    before = vol_json("decode", *runs)
    write_run(runs[0], 64 * read_nifti(runs[0]) + np.arange(30, dtype=np.float32) * 50)
    assert vol_json("decode", *runs) == before


def test_the_delay_finds_a_late_response():
    pattern = np.random.default_rng(1).normal(size=SHAPE)
    runs, *_ = simulate({"a": pattern, "b": -pattern}, lag=3)
    assert vol_json("decode", *runs, "--delay", 6)["accuracy"] == 1
    assert vol_json("decode", *runs)["accuracy"] < 0.85


def test_confounds_are_removed():
    runs, _, labels = simulate({"a": 5 * np.ones(SHAPE), "b": 0})
    words = []
    for run, own in enumerate(labels.reshape(4, -1, BLOCK - 1)):
        motion = np.pad(own == "a", [(0, 0), (0, 1)]).reshape(-1, 1).astype(int)
        words += ["--confounds", write_table(f"motion{run}.tsv", ["trans_x"], motion)]
    assert vol_json("decode", *runs)["accuracy"] == 1
    assert vol_json("decode", *runs, *words)["accuracy"] < 0.7


def test_constant_and_missing_voxels_count_for_nothing():
    runs, *_ = simulate({"a": blob(2), "b": blob(0)})
    mask = np.ones(SHAPE, bool)
    mask[3:] = False
    inside = vol_json("decode", *runs, "--mask", write_mask(mask))
    for run in runs:
        voxels = read_nifti(run).copy()
        voxels[3], voxels[4] = 731.1, np.nan
        write_run(run, voxels)
    assert vol_json("decode", *runs)["correct_per_run"] == inside["correct_per_run"]


@pytest.mark.parametrize("radius, classes, cost",
                         [(3, "ab", 1), (4.3, "abc", 0.05), (3, "ab", 50), (9, "ab", 1)])
def test_a_searchlight_is_a_decoding_of_each_sphere(radius, classes, cost):
    runs, *_ = simulate({name: blob(3 * i) for i, name in enumerate(classes)}, runs=5)
    vol("searchlight", *runs, "--radius", radius, "--cost", cost, "-o", "map.nii")
    accuracies = read_nifti("map.nii")
    for centre in (1, 1, 1), (0, 0, 0), (4, 2, 1), (2, 3, 2):
        distance = 3 * np.linalg.norm(np.moveaxis(np.indices(SHAPE), 0, -1) - centre, axis=-1)
        alone = vol_json("decode", *runs, "--cost", cost, "--mask", write_mask(distance <= radius))
        assert round(accuracies[centre] * alone["total"]) == pytest.approx(alone["correct"], abs=1)


def test_a_sphere_is_round_in_the_world():
    affine = np.array([[2, 2, 0, 0], [0, 3, 0, 0], [0, 0, 5, 0], [0, 0, 0, 1.0]])
    runs, *_ = simulate({"a": blob(9), "b": blob(-9)})
    for run in runs:
        write_nifti(run, read_nifti(run), affine=affine)
    vol("searchlight", *runs, "--radius", 4, "--tr", 2, "-o", "map.nii")
    steps = (np.moveaxis(np.indices(SHAPE), 0, -1) - 1) @ affine[:3, :3].T
    assert np.array_equal(read_nifti("map.nii") > 0.9, np.linalg.norm(steps, axis=-1) <= 4)


@pytest.mark.parametrize("words", [["decode"], ["searchlight", "-o", "map.nii"]])
def test_refusals(words):
    runs, *_ = simulate({"face": 0, "house": 0}, runs=2)
    assert "did you mean house" in refusal(*words, *runs, "--classes", "face,huose", status=2)
    assert "face, house" in refusal(*words, *runs, "--classes", "face,scissors", status=2)
    assert "twice" in refusal(*words, *runs, "--classes", "face,face", status=2)
    assert "from 2" in refusal(*words, *runs, "--classes", "face", status=2)
    assert "two runs or more" in refusal(*words, runs[0])
    assert "given twice" in refusal(*words, *runs, runs[0])
    assert "mask is empty" in refusal(*words, *runs, "--mask", write_mask(np.zeros(SHAPE)))

    write_run(runs[1], np.ones((*SHAPE, 30), np.float32))
    assert "No voxel in the mask varies" in refusal(*words, *runs)
    write_events("run-1_events.tsv", [(0, 10, "face"), (5, 10, "face"), (21, 0, "house")])
    message = refusal(*words, *runs)
    assert "'house' has frames in 1 of the runs" in message and "no frame" in message


def test_frames_of_two_classes_are_left_out():
    runs, *_ = simulate({"a": 0, "b": 0}, runs=2)
    events = write_events("both.tsv", [(0, 10, "a"), (6, 10, "b")])
    result = vol("decode", *runs, "--events", events, "--events", events, "--json")
    assert '"total": 12' in result.stdout and "two classes are left out: 4" in result.stderr


def test_the_confusion_picture_shows_the_diagonal():
    runs, *_ = simulate({"a": 5 * np.ones(SHAPE), "b": 0})
    vol("decode", *runs, "--confusion-picture", "confusion.png")
    red, green, blue = np.moveaxis(np.asarray(Image.open("confusion.png").convert("RGB")), -1, 0)
    assert np.corrcoef(np.nonzero((red > 240) & (green > 200) & (blue < 80)))[0, 1] > 0.6
