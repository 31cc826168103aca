"""Slices: geometry through the affine, colours, and layers."""
from pathlib import Path

import nibabel
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from harness import DATA, needs_data, refusal, vol, write_nifti
from pictures import centred, pixel_offsets, places, render

FILLED = 0.94  # of a pane, by the slice
SHAPE = (40, 40, 40)
CUBE = centred(SHAPE)
RIGHT, UP = (offset * 40 / (120 * FILLED) for offset in pixel_offsets(120))
NEAR = np.hypot(RIGHT, UP) < 10


def ramp(x, y, z):
    return 128 + 5 * x + 3 * y - 2 * z


def write_ramp(name, shape=SHAPE, affine=CUBE):
    return write_nifti(name, ramp(*places(shape, affine)).astype(np.float32), affine=affine)


def write_row(name, values, dtype=np.float32):
    """Columns of one value each, which fill a picture of `show_row`."""
    count = len(values)
    voxels = np.broadcast_to(np.array(values, dtype)[:, None, None], (count, count, 1))
    return write_nifti(name, voxels.copy())


def show_row(count, *words):
    """The colour in the middle of each column."""
    picture = render(*words, "--view", "axial", "--convention", "neurological", "--zoom",
                     1 / FILLED, size=(10 * count, 10 * count))
    return [tuple(colour) for colour in picture[5 * count, 5::10]]


@pytest.mark.parametrize("words, place", [
    (["--view", "axial"], (-RIGHT, UP, 3)),
    (["--view", "axial", "--convention", "neurological"], (RIGHT, UP, 3)),
    (["--view", "coronal"], (-RIGHT, 2, UP)),
    (["--view", "sagittal"], (1, -RIGHT, UP)),
    (["--view", "axial", "--zoom", 2, "--pan", "4,-1,0"], (4 - RIGHT / 2, UP / 2 - 1, 3)),
])
@pytest.mark.parametrize("matrix", [np.eye(3), [[0.2, -0.7, 0], [0, 0.15, 0.8], [-0.9, 0, 0.1]]],
                         ids=["plain", "sheared"])
def test_each_pixel_shows_its_place_in_the_world(words, place, matrix):
    shape = (34, 38, 36)
    write_nifti("frame.nii", np.zeros(SHAPE, np.uint8), affine=CUBE)
    write_ramp("ramp.nii", shape, centred(shape, matrix))
    picture = render("frame.nii", "ramp.nii", "--cursor", "1,2,3", "--colormap", "gray",
                     "--window", "0,255", "--opacity", 1, *words)
    assert np.abs(picture[..., 0] - ramp(*place))[NEAR].max() <= 1.1


def test_an_oblique_plane_turns_about_the_cursor():
    picture = render(write_ramp("ramp.nii"), "--view", "axial", "--cursor", "0,0,0", "--window",
                     "0,255", "--oblique", "20,-35,50")
    turn = Rotation.from_euler("xyz", [20, -35, 50], degrees=True).as_matrix()
    expected = ramp(*np.tensordot(turn, [-RIGHT, UP, 0 * UP], 1))
    assert np.abs(picture[..., 0] - expected)[NEAR].max() <= 1.1


@pytest.mark.parametrize("view", ["ortho", "mosaic"])
def test_storage_order_does_not_show(view):
    voxels = np.random.default_rng(1).integers(0, 900, (20, 130, 18)).astype(np.int16)
    image = nibabel.Nifti1Image(voxels, centred(voxels.shape, np.diag([2, 0.4, 3])))
    nibabel.save(image, "one.nii")
    nibabel.save(image.as_reoriented(np.array([[2, -1], [0, -1], [1, 1]])), "other.nii")
    one, other = (render(name, "--view", view, size=(400, 300), decorations=True)
                  for name in ("one.nii", "other.nii"))
    assert np.abs(one - other).max() <= 2


@needs_data
@pytest.mark.parametrize("view", ["ortho", "volume"])
def test_the_left_right_test_images_agree(view):
    one, other = (render(DATA / f"nifti/avg152T1_{order}_nifti.nii.gz", "--view", view,
                         size=(300, 200), decorations=True) for order in ("LR", "RL"))
    assert one.max() > 200
    assert np.abs(one - other).mean() < 0.1


def test_letters_are_drawn_only_if_the_orientation_is_known():
    image = nibabel.Nifti1Image(np.zeros(SHAPE, np.uint8), CUBE)
    nibabel.save(image, "known.nii")
    nibabel.save(nibabel.Nifti1Image(np.zeros(SHAPE, np.uint8), None), "unknown.nii")

    def sides(name, *words):
        picture = render(name, "--view", "axial", "--no-crosshair", *words, size=(200, 200),
                         decorations=True)
        return picture[85:115, :25].sum(), picture[85:115, -25:].sum()

    right_letter, left_letter = sides("known.nii")
    assert right_letter > 1.3 * left_letter > 0  # R takes more ink than L
    assert sides("known.nii", "--convention", "neurological") == (left_letter, right_letter)
    assert sides("unknown.nii") == (0, 0)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int16, np.uint16, np.int32, np.float64])
@pytest.mark.parametrize("top", [3, 120])
def test_thresholds_are_inclusive_for_every_type(dtype, top):
    write_row("row.nii", [0, top - 2, top - 1, top], dtype)
    colours = show_row(4, "row.nii", "--threshold", top - 1, "--window", f"{top - 2},{top}",
                       "--background", "blue", "--interp", "nearest")
    np.testing.assert_allclose(colours, [(0, 0, 255), (0, 0, 255), [127.5] * 3, [255] * 3], atol=1)


def test_negative_values_have_their_own_map_and_threshold():
    write_row("under.nii", [1] * 7)
    write_row("map.nii", [-8, -4, -1, 0, 2, 4, np.nan])
    colours = show_row(7, "under.nii", "map.nii", "--window", "0,1:0,8", "--colormap", "green:red",
                       "--negative-colormap", "blue", "--threshold", 3, "--negative-threshold", -2,
                       "--opacity", 1, "--interp", "nearest")
    green = (0, 255, 0)
    np.testing.assert_allclose(
        colours, [(0, 0, 255), (0, 0, 128), green, green, green, (128, 0, 0), green], atol=1)


def test_nan_is_clear_and_does_not_spread():
    picture = render(write_row("row.nii", [1, np.nan, 1, 1]), "--view", "axial", "--zoom",
                     1 / FILLED, "--background", "transparent", size=(40, 40))
    assert picture[20, :, 3].tolist() == [255] * 20 + [0] * 10 + [255] * 10


def test_opacity_blends_and_hidden_layers_do_not():
    words = [write_row("row.nii", [1, 1]), "row.nii", "--colormap", "red:blue", "--opacity", 0.25]
    np.testing.assert_allclose(show_row(2, *words)[0], (191, 0, 64), atol=1)
    assert show_row(2, *words, "--no-visible")[0] == (255, 0, 0)


def test_labels_too_close_for_floats_keep_their_colours():
    labels = [0, 2 ** 24, 2 ** 24 + 1, 2 ** 53, 2 ** 53 + 1]
    with open("names.tsv", "w") as file:
        file.write("index\tname\tcolor\n")
        file.writelines(f"{label}\tx\t#{label % 251:02x}0080\n" for label in labels)
    colours = show_row(5, write_row("row.nii", labels, np.int64), "--lookup", "names.tsv")
    assert colours == [(0, 0, 0)] + [(label % 251, 0, 128) for label in labels[1:]]


def test_outlines_follow_the_edges_between_labels():
    picture = render(write_row("row.nii", [0, 1, 1, 2], np.uint8), "--view", "axial", "--zoom",
                     1 / FILLED, "--convention", "neurological", "--colormap", "labels",
                     "--outline", "--color", "white", size=(40, 40))
    assert np.flatnonzero(picture[20, :, 0]).tolist() == [10, 29, 30, 39]


def test_colour_volumes_and_frames():
    rgb = np.zeros((2, 2, 1), [(channel, "u1") for channel in "RGB"])
    rgb[0], rgb[1] = (200, 30, 0), (5, 6, 250)
    assert show_row(2, write_nifti("rgb.nii", rgb), "--interp", "nearest") == [
        (200, 30, 0), (5, 6, 250)]

    write_nifti("run.nii", np.ones((2, 2, 1, 1), np.float32) * np.float32([10, 20, 30]))
    assert show_row(2, "run.nii", "--frame", 2, "--window", "0,255")[0] == (30, 30, 30)
    assert "the last is 2" in refusal("render", "run.nii", "--frame", 3, "-o", "x.png", status=2)


def test_a_mesh_is_outlined_where_it_crosses_the_slice():
    radius = np.linalg.norm(places(SHAPE, CUBE), axis=0).astype(np.float32)
    vol("isosurface", write_nifti("ball.nii", -radius, affine=CUBE), "--level", -15,
        "-o", "ball.ply")
    picture = render("ball.nii", "ball.ply", "--view", "axial", "--cursor", "0,0,9",
                     "--color", "red")
    drawn = np.hypot(RIGHT, UP)[picture[..., 0] - picture[..., 1] > 100]
    assert len(drawn) > 200
    np.testing.assert_allclose(drawn, 12, atol=0.4)


def test_a_mosaic_rises_through_the_volume():
    write_nifti("height.nii", places(SHAPE, CUBE)[2].astype(np.float32), affine=CUBE)
    picture = render("height.nii", "--view", "mosaic", "--mosaic-slices", 4, "--window", "-20,20")
    heights = picture[30::60, 30::60, 0].ravel() / 255 * 40 - 20
    np.testing.assert_allclose(heights, [-12, -4, 4, 12], atol=0.7)


@needs_data
@pytest.mark.parametrize("name", ["small.sgy", "acute-small.sgy"])
def test_a_section_runs_along_its_line_with_time_downward(name):
    """A sample of these is its inline + crossline / 100 + its number / 100000."""
    def inline(window):
        picture = render(DATA / "segy" / name, "--view", "sagittal", "--window", window,
                         "--interp", "nearest", "--background", "red", "--exaggeration", 0.01)
        return np.where(picture[..., 0] == picture[..., 1], picture[..., 0], np.nan)

    across = inline("3.195,3.245")[60]
    np.testing.assert_allclose(np.unique(across[across >= 0]), [26, 77, 128, 179, 230], atol=2)
    assert np.nanmin(np.diff(across)) >= 0
    down = inline("3.22,3.2205")[:, 60]
    assert np.nanmin(np.diff(down)) >= 0 and np.nanmax(down) - np.nanmin(down) > 230


def test_a_figure_larger_than_a_tile_has_no_seam():
    picture = render(write_ramp("ramp.nii"), "--view", "axial", "--window", "0,255", "--zoom", 60,
                     "--cursor", "0,0,0", size=(4200, 80))
    x = (2100 - 0.5 - np.arange(4200)) * 40 / (80 * FILLED * 60)
    assert np.abs(picture[40, :, 0] - ramp(x, 0, 0)).max() <= 1.1


def test_a_turntable_is_an_animation_and_numbered_files():
    write_ramp("ramp.nii")
    vol("render", "ramp.nii", "--view", "planes", "--frames", 4, "--azimuth", 20, "--size", "60x50",
        "--no-decorations", "--png-frames", "-o", "turn.png")
    expected = render("ramp.nii", "--view", "planes", "--azimuth", 200, size=(60, 50))
    with Image.open("turn.png") as animation, Image.open("turn-0002.png") as still:
        assert animation.n_frames == 4
        animation.seek(2)
        assert np.array_equal(animation.convert("RGB"), expected)
        assert np.array_equal(still, expected)


def test_a_ruler_is_drawn_in_its_own_slice():
    write_nifti("in.nii", np.zeros(SHAPE, np.uint8), affine=CUBE)

    def yellow_columns(z):
        vol("render", "in.nii", "--view", "axial", "--size", "400x400", "--cursor", "0,0,0",
            "--rulers", f"-10,5,{z},10,5,{z}", "-o", "out.png")
        red, _, blue = np.array(Image.open("out.png").convert("RGB"), int).T
        return (red - blue > 80).any(axis=1).sum()

    assert yellow_columns(0) == pytest.approx(20 / 40 * 400 * FILLED, abs=3)
    assert yellow_columns(2) == 0


def test_a_checkerboard_alternates_between_two_volumes():
    for name, value in dict(under=50, over=200).items():
        write_nifti(f"{name}.nii", np.full((8, 8, 8), value, np.float32))
    picture = render("under.nii", "over.nii", "--view", "axial", "--window", "0,255:0,255",
                     "--compare", "checkerboard")[20:100, 20:100]
    assert np.unique(picture).tolist() == [50, 200]
    squares = picture[..., 0] == 200
    assert (squares == squares[:1] ^ squares[:, :1] ^ squares[0, 0]).all()
    assert 0.4 < squares.mean() < 0.6


def test_edges_lie_where_a_volume_changes_fastest():
    step = np.broadcast_to(100 + 100 * np.tanh(np.arange(20) - 12.5), (20, 20, 20)).T
    write_nifti("under.nii", np.zeros(step.shape, np.float32))
    picture = render("under.nii", write_nifti("over.nii", step.astype(np.float32)), "--view",
                     "axial", "--zoom", 1 / FILLED, "--convention", "neurological", "--window",
                     "0,255:0,200", "--compare", "edges", size=(100, 100))
    assert set(np.flatnonzero(picture[50, :, 0])) in ({64}, {65}, {64, 65})


def test_a_mask_stands_out_from_a_survey(dense):
    vol("threshold", dense / "cube.sgy", "--min", 0, "-o", "mask.h5")
    picture = render(dense / "cube.sgy", "mask.h5", "--view", "sagittal")
    assert (picture[..., 1] > picture[..., 0] + 20).sum() > 500


def test_a_slice_shows_more_points_than_one_buffer_texture_must_hold():
    Path("many.xyz").write_text("-10 -10 0\n" * 2 ** 16 + "10 10 0\n")
    picture = render("many.xyz", "--view", "axial", size=(40, 40))
    assert picture[:20].any() and picture[20:].any()
