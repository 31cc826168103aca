"""The 3D views, against analytic phantoms and a plain marcher."""
import numpy as np
import pytest
from scipy import ndimage

from harness import ENVIRONMENT, vol, write_nifti
from pictures import centred, pixel_offsets, places, psnr, render

SIDE = 80
SHAPE = (48, 48, 48)
CUBE = centred(SHAPE)
X, Y, Z = places(SHAPE, CUBE)
DIAGONAL = 48 * np.sqrt(3)
RIGHT, UP = (offset * 0.82 * DIAGONAL / SIDE for offset in pixel_offsets(SIDE))
OFF_AXIS = np.hypot(RIGHT, UP)
FROM_FRONT = ["--azimuth", 0, "--elevation", 0, "--no-perspective", "--samples", 1]
MIDDLE = (SIDE // 2, SIDE // 2)


def look(*words, view="volume"):
    return render(*words, "--view", view, size=(SIDE, SIDE))


def write_ball(name="ball.nii", centre=(0, 0, 0)):
    """The distance inside a sphere of radius 20."""
    distance = np.sqrt((X - centre[0]) ** 2 + (Y - centre[1]) ** 2 + (Z - centre[2]) ** 2)
    return write_nifti(name, np.float32(20 - distance), affine=CUBE)


def write_block(name="block.nii"):
    return write_nifti(name, np.ones(SHAPE, np.float32), affine=CUBE)


def let_through(opacity, length):
    return (1 - opacity) ** (length / (DIAGONAL / 256))


def unit(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def shine(colour, normal):
    key, fill = np.array([-0.451, 0.551, 0.702]), np.array([0.768, -0.256, 0.587])
    normal = np.where(normal[..., 2:] < 0, -normal, normal)
    diffuse = 0.2 + 0.72 * (normal @ key).clip(0) + 0.18 * (normal @ fill).clip(0)
    gloss = (normal @ unit(key + [0, 0, 1])).clip(0) ** 32
    return colour * diffuse[..., None] + 0.16 * gloss[..., None]


def march(voxels, spacing, points, window, azimuth, elevation):
    """Every half voxel of every ray, with no skipping and no early end."""
    azimuth, elevation = np.radians([azimuth, elevation])
    toward = np.array([-np.sin(azimuth) * np.cos(elevation), np.cos(azimuth) * np.cos(elevation),
                       np.sin(elevation)])
    right = np.array([-np.cos(azimuth), -np.sin(azimuth), 0])
    axes = np.array([right, np.cross(toward, right), toward])
    half = np.array(voxels.shape) / 2
    radius = np.linalg.norm(half * spacing)
    eye = toward * 4.5 * radius
    targets = np.stack(pixel_offsets(SIDE), -1).reshape(-1, 2) @ axes[:2] * 1.64 * radius / SIDE
    directions = unit(targets - eye) / spacing
    walls = (np.array([-half, half])[:, None] - eye / spacing) / directions
    near, far = walls.min(0).max(1), walls.max(0).min(1)
    step = 0.5 / np.linalg.norm(directions, axis=1)
    picture, clear = np.zeros((SIDE * SIDE, 3)), np.ones(SIDE * SIDE)

    def read(index):
        return ndimage.map_coordinates(voxels, index.T, order=1, mode="nearest", output=float)

    for count in range(int(((far - near) / step).max()) + 1):
        t = near + (count + 0.5) * step
        rays = t < far
        index = eye / spacing + t[rays, None] * directions[rays] + half - 0.5
        value = read(index)
        *colour, opacity = (np.interp(value, points[:, 0], part) for part in points.T[1:])
        alpha = 1 - (1 - opacity) ** (step[rays] * 128 / radius)
        gradient = np.stack([read(index + axis) - read(index - axis) for axis in np.eye(3)], -1) / 2
        sharpness = np.minimum(np.linalg.norm(gradient, axis=1) / (0.02 * window), 1)[:, None]
        colour = np.stack(colour, -1)
        lit = shine(colour, unit(gradient / spacing) @ axes.T)
        picture[rays] += (clear[rays] * alpha)[:, None] * (
            sharpness * lit + (1 - sharpness) * 0.85 * colour)
        clear[rays] *= 1 - alpha
    return 255 * picture.reshape(SIDE, SIDE, 3).clip(0, 1)


@pytest.mark.parametrize("dtype, azimuth, elevation", [(np.float32, 55, 18), (np.int16, 200, -40)])
def test_the_picture_is_that_of_a_plain_marcher(dtype, azimuth, elevation):
    shape, spacing = (52, 44, 36), np.array([1, 1.2, 1.6])
    affine = centred(shape, np.diag(spacing))
    noise = ndimage.gaussian_filter(np.random.default_rng(2).normal(size=shape), 2.2)
    envelope = (24 - np.linalg.norm(places(shape, affine), axis=0)).clip(0, 4) / 4
    voxels = ((noise / noise.std() * 300 + 250).clip(0, 1000) * envelope).astype(dtype)
    points = np.array([[150, 0, 0, 1, 0], [250, 0, 1, 1, 0.05], [350, 1, 0, 0, 0],
                       [450, 1, 0, 0, 0], [700, 1, 1, 1, 0.8]])
    picture = look(write_nifti("blobs.nii", voxels, affine=affine), "--window", "0,1000",
                   "--transfer", "150,blue,0/250,cyan,0.05/350,red,0/450,red,0/700,white,0.8",
                   "--azimuth", azimuth, "--elevation", elevation)
    expected = march(voxels, spacing, points, 1000, azimuth, elevation)
    assert expected.std() > 30
    assert psnr(picture, expected) > 45


def test_the_benchmarks_plain_shader_draws_the_same(monkeypatch):
    words = write_ball(), "--azimuth", 30, "--transfer", "0,grey,0/4,white,0.5"
    quick = look(*words)
    monkeypatch.setitem(ENVIRONMENT, "VOL_PLAIN_RAYS", "1")
    assert quick.std() > 10
    assert psnr(look(*words), quick) > 40


def test_a_ball_absorbs_along_its_chords():
    picture = look(write_ball(), "--transfer", "0,white,0/0,white,0.01", "--no-shading",
                   "--step", 0.1, *FROM_FRONT)
    chords = 2 * np.sqrt((400 - OFF_AXIS ** 2).clip(0))
    assert psnr(picture[..., 0], 255 * (1 - let_through(0.01, chords))) > 45


@pytest.mark.parametrize("words, length", [
    ([], 48),
    (["--clip", "0,0,-10"], 14),
    (["--clip", "0,0,10,180,0,5"], 15),
    (["--crop", "0,1,0.25,0.5,0,1"], 12),
    (["--crop", "0,0.4,0,1,0,1"], 0),
    (["--clip", "0,0,-10", "--no-clipped"], 48),
])
def test_clip_planes_and_the_crop_box(words, length):
    picture = look(write_block(), "--transfer", "1,white,0.01", "--no-shading", *words, *FROM_FRONT)
    np.testing.assert_allclose(picture[MIDDLE], 255 * (1 - let_through(0.01, length)), atol=1.5)


def test_the_front_view_has_the_left_side_on_the_right():
    picture = look(write_ball(centre=(-12, 0, 8)), "--level", 14, *FROM_FRONT, view="iso")
    seen = picture[..., 0] > 0
    np.testing.assert_allclose([RIGHT[seen].mean(), UP[seen].mean()], [12, 8], atol=0.3)


def test_the_isosurface_is_a_lit_sphere():
    picture = look(write_ball(), "--level", 4, "--color", "white", *FROM_FRONT, view="iso")
    normals = np.stack([RIGHT, UP, np.sqrt((256 - OFF_AXIS ** 2).clip(0))], -1) / 16
    expected = 255 * shine(np.ones(3), normals).clip(0, 1)
    assert np.abs(picture - expected)[OFF_AXIS < 15].max() < 4
    assert picture[OFF_AXIS > 16].max() == 0


def test_projections():
    picture = look(write_ball(), "--window", "0,20", *FROM_FRONT, view="mip")
    expected = 255 * (1 - OFF_AXIS / 20).clip(0)
    assert np.abs(picture[..., 0] - expected)[OFF_AXIS > 3].max() < 3

    picture = look(write_block(), "--window", "0,2", *FROM_FRONT, view="xray")
    np.testing.assert_allclose(picture[MIDDLE], 255 * (1 - np.exp(-1.8 * 48 / DIAGONAL)), atol=1.5)


def test_an_xray_of_one_slice_follows_the_length_of_the_path():
    sheet = write_nifti("sheet.nii", np.ones((48, 1, 48), np.float32))
    picture = look(sheet, "--window", "0,1", *FROM_FRONT, "--azimuth", 35, view="xray")
    path = 1 / np.cos(np.radians(35)) / (np.linalg.norm([48, 1, 48]) / 2)
    np.testing.assert_allclose(picture[MIDDLE], 255 * (1 - np.exp(-3.6 * path)), atol=1)


@pytest.mark.parametrize("opacity", [1, 0.5])
def test_a_mesh_lies_at_its_depth_in_the_volume(opacity):
    vol("isosurface", write_ball(centre=(0, -5, 0)), "--level", 8, "-o", "ball.ply")
    picture = look(write_block(), "ball.ply", "--transfer", "1,blue,0.01", "--no-shading",
                   "--color", "black", "--opacity", opacity, *FROM_FRONT)
    in_front = 1 - let_through(0.01, 24 + 5 - np.sqrt((144 - OFF_AXIS ** 2).clip(0)))
    expected = opacity * in_front + (1 - opacity) * (1 - let_through(0.01, 48))
    assert np.abs(picture[..., 2] - picture[..., 0] - 255 * expected)[OFF_AXIS < 11].max() < 3


def test_points_are_hidden_by_what_is_in_front_of_them():
    np.savetxt("points.xyz", [[10, 22, 0], [-10, -22, 0]])
    picture = look(write_ball(), "points.xyz", "--level", 0, "--color", "blue:red", *FROM_FRONT,
                   view="iso")
    red = picture[..., 0] > picture[..., 2]
    assert red.sum() > 2
    np.testing.assert_allclose(RIGHT[red], -10, atol=1.5)


def test_an_overlay_inside_shows_through_as_much_as_asked():
    write_nifti("spot.nii", np.full((12,) * 3, 99, np.uint8), affine=centred((12,) * 3))
    words = [write_ball(), "spot.nii", "--transfer", "0,blue,0/0,blue,0.9", "--colormap", "red",
             "--no-shading", *FROM_FRONT]
    np.testing.assert_allclose(look(*words, "--see-through", 0)[MIDDLE], [0, 0, 255], atol=2)
    np.testing.assert_allclose(look(*words, "--see-through", 0.4)[MIDDLE], [102, 0, 153], atol=3)

    vol("set-geometry", "spot.nii", "--origin", "-5.5,-22,-5.5", "-o", "far.nii")
    words[1] = "far.nii"
    np.testing.assert_allclose(look(*words, "--see-through", 1)[MIDDLE], [77, 0, 178], atol=3)


def test_slice_planes_show_the_values_at_the_cursor():
    write_nifti("ramp.nii", np.float32(128 + 4 * X + 2 * Y + Z), affine=CUBE)
    picture = look("ramp.nii", "--window", "0,255", "--cursor", "0,7,0", "--camera-zoom",
                   1.04 / 0.82, *FROM_FRONT, view="planes")
    assert np.abs(picture[..., 0] - (128 - 4 * RIGHT + 14 + UP))[OFF_AXIS < 18].max() <= 1.1


def test_layers_of_very_unequal_size_do_not_stall_the_rays():
    np.savetxt("far.xyz", [[4e9, 4e9, 4e9], [0, 0, 0]])
    assert look(write_block(), "far.xyz", "--transfer", "1,white,0.001").any()


def test_depth_cueing_fades_far_things():
    write_nifti("steps.nii", np.float32(np.where(X < 0, Y < 15, Y < -15)), affine=CUBE)
    picture = look("steps.nii", "--transfer", "0.5,white,0/0.5,white,1", "--no-shading",
                   "--depth-cue", 1, *FROM_FRONT)
    np.testing.assert_allclose(picture[40, [25, 55], 0],
                               255 * (0.5 + np.array([-15, 15]) / (DIAGONAL / 2)), atol=4)


def test_occlusion_darkens_corners_and_shadows_fall_away_from_the_light():
    tower = (np.abs(X) < 6) & (np.abs(Z) < 6) & (Y < 2)
    write_nifti("tower.nii", np.float32(tower | (Y < -10)), affine=CUBE)
    words = ["tower.nii", "--transfer", "0.5,grey,0/0.5,grey,1", *FROM_FRONT[:-2]]
    plain = look(*words)[..., 0].clip(1)

    def share(picture, right, up):
        return (picture[..., 0] / plain)[np.hypot(RIGHT - right, UP - up) < 1].mean()

    occluded = look(*words, "--occlusion")
    assert share(occluded, 7.6, 0) < 0.9 * share(occluded, 18, 0)
    shadowed = look(*words, "--shadows")
    assert share(shadowed, 9, -9) < 0.6
    assert share(shadowed, -9, 9) > 0.95


def test_a_mesh_is_in_the_picture_out_to_the_corners_of_its_box():
    vol("isosurface", write_block(), "--level", 0.5, "-o", "block.ply")
    picture = look("block.ply", "--azimuth", 45, "--elevation", 55)
    assert picture[MIDDLE].any() and not picture[[0, -1]].any() and not picture[:, [0, -1]].any()


def test_every_pass_draws_the_mesh():
    vol("isosurface", write_ball(), "--level", 4, "-o", "ball.ply")
    one, four = (look("ball.ply", "--samples", count)[MIDDLE] for count in (1, 4))
    assert one.min() > 50
    np.testing.assert_allclose(four, one, atol=3)
