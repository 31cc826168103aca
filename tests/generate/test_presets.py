import hashlib

import networkx
import numpy as np
import pytest
from scipy import ndimage

from generated import (AIR, CRYSTAL, DIRT, DRIPSTONE, GRASSES, SAND, STONE, STONES, WOOD, describe,
                       extract, generate)
from harness import refusal, vol
from worlds import channel

# A saved world meets newly generated land at its edge, so a generator may never change.
FROZEN = {
    "island": "467e0837694cbb64",
    "terrain": "df19c4e9db81a0c0",
    "caves": "013f1798a6facfd7",
    "tunnels": "f55188502b4d50bc",
    "rocks": "6757adf2302431b0",
    "clouds": "e87680d36a74e105",
    "corridor": "8576032e815d26ca",
}


def heights(blocks):
    return blocks.shape[2] - np.argmax(blocks[:, :, ::-1] != AIR, axis=2)


def below_top(blocks, depth):
    return np.take_along_axis(blocks, np.maximum(heights(blocks) - depth, 0)[..., None], 2)[..., 0]


@pytest.mark.parametrize("preset", FROZEN)
def test_a_seed_always_gives_the_same_world(preset):
    def digest(seed, *options, **how):
        vol(*describe(preset, (64, 60, 64), seed), *options, "-o", "made.volworld", **how)
        both = [channel("made.volworld", name) for name in ("density", "material")]
        return hashlib.sha256(np.array(both).tobytes()).hexdigest()[:16]

    assert digest(7, "--threads", 1, env={"VOL_CPU": "baseline"}) == FROZEN[preset]
    assert digest(7, "--threads", 5, "--memory", "1M") == FROZEN[preset]
    assert digest(8) != FROZEN[preset]


def test_an_island_lies_in_the_sea_and_is_covered_by_depth_and_slope():
    blocks = generate("island", (256, 256, 96), trees=0)
    top, sea = heights(blocks), 15
    slope = np.hypot(*np.gradient(ndimage.uniform_filter(top.astype(float), 3)))
    grass = np.isin(below_top(blocks, 1), GRASSES)

    assert max(top[0].max(), top[-1].max(), top[:, 0].max(), top[:, -1].max()) < sea - 5
    assert 0.2 < (top > sea).mean() < 0.6 and sea + 25 < top.max() < 96
    assert (below_top(blocks, 1)[(abs(top - sea) <= 1) & (slope < 0.4)] == SAND).all()
    assert grass[(top > sea + 5) & (top < sea + 20) & (slope < 0.5)].mean() > 0.99
    assert np.isin(below_top(blocks, 1), STONES)[slope > 2].mean() > 0.95
    assert (below_top(blocks, 3)[grass & (slope < 0.5)] == DIRT).mean() > 0.99
    assert (below_top(blocks, 8)[grass] == STONE).all()


def test_trees_stand_whole_across_regions():
    wooded = generate("island", (192, 192, 96), trees=1, erosion=0)
    pieces, _ = ndimage.label(wooded != AIR, np.ones((3, 3, 3)))
    assert ndimage.label(wooded == WOOD)[1] > 20
    assert (pieces[wooded >= WOOD] == pieces[0, 0, 0]).mean() > 0.999


def test_erosion_wears_the_land_within_the_size_alone():
    box = ["--corner", "-64,0,0", "--size", "256,128,96"]
    worn, unworn = (heights(extract(describe("terrain", (128, 128, 96), scale=100, trees=0,
                                             erosion=rain), *box)) for rain in (2, 0))
    assert (worn != unworn)[64:192].mean() > 0.1 and worn.sum() < unworn.sum()
    assert np.array_equal(worn[:63], unworn[:63]) and np.array_equal(worn[195:], unworn[195:])


def test_terrain_has_no_seams_even_far_out():
    top = heights(extract(describe("terrain", (32, 32, 128), scale=150, trees=0),
                          "--corner", "1000000000,-1000000000,0", "--size", "256,256,128"))
    steps = abs(np.diff(top, axis=0))
    assert top.std() > 2 and steps[31::32].mean() < 1.5 * steps.mean()


@pytest.mark.parametrize("settings", [{}, {"halls": 0}])
def test_caves_are_connected_and_have_a_floor(settings):
    blocks = generate("caves", (160, 160, 96), **settings)
    hollow = blocks[:, :, :75] == AIR
    sizes = np.bincount(ndimage.label(blocks == AIR)[0][:, :, :75][hollow])
    assert 0.03 < hollow.mean() < 0.5 and sizes.max() > 0.85 * sizes.sum()
    assert (blocks[:, :, 0] != AIR).all() and CRYSTAL in blocks and DRIPSTONE in blocks


def test_dripstones_hold_on_to_the_rock():
    blocks = generate("caves", (128, 128, 96), dripstones=1)[8:-8, 8:-8]
    solid, _ = ndimage.label(np.pad(blocks != AIR, ((1, 1), (1, 1), (0, 0)), constant_values=True))
    rooted = np.unique(solid[1:-1, 1:-1][(blocks != AIR) & (blocks != DRIPSTONE)])
    assert (blocks == DRIPSTONE).sum() > 1000
    assert np.isin(solid[1:-1, 1:-1][blocks == DRIPSTONE], rooted).all()


def navigation(words):
    vol(*words, "then", "world-graph", "--nodes", "nodes.tsv", "-o", "edges.tsv")
    return [np.genfromtxt(name, delimiter="\t", names=True, dtype=None, encoding="utf-8")
            for name in ("nodes.tsv", "edges.tsv")]


@pytest.mark.parametrize("seed, settings", [(1, {"radius": 2, "roughness": 0, "generations": 9}),
                                            (2, {"roughness": 1, "dripstones": 1})])
def test_every_edge_of_the_graph_is_open_at_any_angle(seed, settings):
    words = describe("tunnels", (192, 160, 96), seed, **settings)
    blocks = extract(words)
    nodes, edges = navigation(words)
    places = np.c_[nodes["x"], nodes["y"], nodes["z"]]
    starts, ways = places[edges["source"]], places[edges["target"]] - places[edges["source"]]

    line = np.floor(starts + np.linspace(0, 1, 400)[:, None, None] * ways).astype(int)
    assert line.min() >= 0 and (blocks[tuple(line.T)] == AIR).all()
    assert len(np.unique(ndimage.label(blocks == AIR)[0][tuple(line.T)])) == 1

    assert np.histogram(np.arctan2(ways[:, 1], ways[:, 0]), 24)[0].all()
    assert (abs(ways[:, 2]) <= 0.45001 * np.hypot(ways[:, 0], ways[:, 1])).all()
    np.testing.assert_allclose(np.linalg.norm(ways, axis=1), edges["length"])

    graph = networkx.Graph(list(zip(edges["source"], edges["target"])))
    assert len(graph) == len(nodes) and networkx.is_connected(graph)
    assert networkx.cycle_basis(graph) and (nodes["kind"] == "room").sum() > 3


def test_branching_is_bounded():
    nodes, _ = navigation(describe("tunnels", (2000, 2000, 200), generations=3, branches=2))
    assert nodes["generation"].max() == 3 and 3 <= (nodes["kind"] == "room").sum() <= 1 + 2 + 4
    nodes, _ = navigation(describe("tunnels", (8000, 8000, 2000), generations=100, branches=6))
    assert len(nodes) == 8192


def test_refusals():
    assert "at least 44" in refusal(*describe("tunnels", (64, 64, 20)), status=2)
    assert "tunnels" in refusal(*describe("rocks", (8, 8, 8)), "then", "world-graph")


@pytest.mark.parametrize("preset", ["island", "terrain", "caves", "rocks", "clouds"])
@pytest.mark.parametrize("size", [(1, 1, 1), (70, 2, 5)])
def test_any_size_will_do(preset, size):
    assert generate(preset, size).shape == size


def test_blending_only_adds_to_a_rock_and_noise_roughens_it():
    plain, blended, rough = (generate("rocks", (64, 64, 48), blend=blend, roughness=noise) != AIR
                             for blend, noise in ((0, 0), (1, 0), (0, 1)))
    assert plain[32, 32, 15] and (blended >= plain).all() and blended.sum() > plain.sum()
    assert (rough > plain).sum() > 100 and (rough < plain).sum() > 100


def test_clouds_float_and_have_soft_edges():
    density = extract(describe("clouds", (128, 128, 96)), channel="density").astype(int)
    assert density[64, 64, 44] == 255 and not density[:, :, [0, -1]].any()
    assert abs(np.diff(density, axis=0)).max() < 64
