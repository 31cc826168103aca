"""The linear model, statistical maps, seed maps and causal models."""
from pathlib import Path

import nibabel
import numpy as np

from dcm_kit import RIVALS, dcm, read_column, simulate
from glm_kit import make_series, write_events, write_run
from gui import AXIAL
from harness import read_nifti, vol, write_nifti


def test_a_fit_finds_its_sidecars_and_shows_its_map_and_its_series(launch):
    voxels = make_series(shape=(9, 9, 9))
    write_events("bold_events.tsv")
    vol("glm", write_run("bold.nii", voxels), "--contrast", "face", "--save-design", "design.tsv")
    voxels[3:6, 3:6, 3:6] += 20 * np.loadtxt("design.tsv", skiprows=1)[:, 0]
    anatomy = np.random.default_rng(1).uniform(100, 200, (27, 27, 27)).astype(np.float32)

    app = launch(write_nifti("t1.nii", anatomy), write_run("bold.nii", voxels))
    app.wait_for_view(layers="2")
    app.open_form("glm")
    app.type("face - house")
    app.wait("form: Preview")
    app.key("Return")
    app.wait("series: .*with its fit")
    app.wait_until_still()

    picture = app.screenshot(AXIAL).astype(int)
    is_warm = picture[..., 0] > picture[..., 2] + 60
    is_grey = (np.ptp(picture, axis=2) < 5) & (picture[..., 0] > 30)
    middle = np.array(is_warm.shape) // 2
    assert is_warm[middle[0] - 5:middle[0] + 5, middle[1] - 5:middle[1] + 5].mean() > 0.5
    assert is_grey.sum() > 3 * is_warm.sum()

    app.export("app.nii")
    vol("glm", "bold.nii", "--contrast", "face - house", "-o", "command.nii")
    np.testing.assert_array_equal(read_nifti("app.nii"), read_nifti("command.nii"))
    app.quit()


def test_maps_of_scores_open_thresholded(launch):
    scores = np.random.default_rng(1).normal(0, 2, (8, 8, 8)).astype(np.float32)
    stated = nibabel.Nifti1Image(scores, np.eye(4))
    stated.header.set_intent("z score")
    nibabel.save(stated, "stated.nii")
    write_events("bold_events.tsv")
    vol("glm", write_run("bold.nii"), "--contrast", "face", "--effect", "e.nii", "-o", "made.nii")
    for name in "zstat1", "spmT_0001", "a_stat-t_statmap", "a_stat-effect_statmap", "change":
        write_nifti(f"{name}.nii", scores)
    write_nifti("thresh_zstat1.nii", np.where(scores > 2.3, scores, 0))

    maps = ["stated", "made", "zstat1", "spmT_0001", "a_stat-t_statmap"]
    others = ["e", "a_stat-effect_statmap", "change", "thresh_zstat1"]
    app = launch("zstat1.nii", *(f"{name}.nii" for name in others + maps))
    app.wait_for_view(layers=10)
    app.wait("note: Scores between −3.09 and 3.09 are hidden")
    app.key("ctrl+z", "ctrl+shift+z")
    scene = app.save_scene()
    thresholds = [scene[f"layer {number}"].get("threshold", "") for number in range(1, 11)]
    assert thresholds == [""] + ["0"] * len(others) + ["3.09"] * len(maps)
    app.quit()


def test_a_seed_map_follows_the_crosshair(launch):
    random = np.random.default_rng(1)
    halves = random.normal(size=(2, 1, 1, 60)).repeat(12, 0)
    run = halves + random.normal(0, 0.3, (24, 24, 6, 60))
    app = launch(write_nifti("run.nii", run.astype("f4"), (8, 8, 8)))
    app.wait_for_view()
    app.open_form("seed map")
    app.wait("form: Previewing the result")

    def lean():
        """How much nearer the right is than the left to the top of the hot colours."""
        green = app.screenshot(AXIAL)[..., 1].astype(float)
        y, x = np.array(green.shape) // 2
        return np.median(green[y - 60:y - 20, x + 30:x + 90] - green[y - 60:y - 20, x - 90:x - 30])

    for right, sign in [(0.35, -1), (0.65, 1)]:
        app.click(app.point(AXIAL, right, 0.6))
        app.until(lambda: sign * lean() > 100, "the map of that half")

    app.key("alt+a")
    app.wait("done: Running seed-map")
    app.wait_for_view(layers="2")
    app.export("map.nii")
    assert abs(np.diff(read_nifti("map.nii")[[0, -1]].mean((1, 2)))) > 0.6
    app.quit()


def test_a_causal_model_takes_a_table_and_a_model_file(launch):
    simulate({}, blocks=6)
    Path("series.json").write_text('{"RepetitionTime": 2}')
    dcm(RIVALS.replace("visual", "faces, places"), timing=())

    app = launch(write_run("bold.nii"))
    app.wait_for_view()
    app.open_form("dcm")
    app.key(*["shift+Tab"] * 4, "space")
    app.wait_until_still()
    app.key("Down", "Return")
    app.choose("Choose an Input", "series.tsv")
    app.wait_until_still()
    app.key(*["Tab"] * 5)
    app.type("model.txt\n")
    app.wait("result: dcm: model-picture")
    app.wait("drew view=results.jump")

    app.key("alt+e")
    app.wait_until_still()
    app.key("t")
    app.choose("Export", "app.tsv")
    app.wait("done: Saving")
    assert (read_column("app.tsv", "model", "free_energy")
            == read_column("comparison.tsv", "model", "free_energy"))
    app.quit()
