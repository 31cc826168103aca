"""Whatever volume an operation is given, it makes a result or says why it cannot."""
import json
import re
import shlex
import subprocess
from itertools import takewhile
from pathlib import Path

import nibabel
import numpy as np
import pytest

from harness import BUILD, ENVIRONMENT, SANITIZED, vol_json
from samples import centred

SHAPE = (9, 8, 7)


def is_volume(word):
    return word.endswith((".nii.gz", ".sgy"))


def list_examples():
    """Those that read a volume: one is named before the output."""
    for op in vol_json("list"):
        words = shlex.split(op["example"])[1:]
        if any(map(is_volume, takewhile(lambda word: word != "-o", words))):
            yield op["name"], words


EXAMPLES = dict(list_examples())


def make_volumes():
    values = np.random.default_rng(3).integers(0, 4, (*SHAPE, 24)).astype(np.float32)
    plain = values[..., 0]
    colours = plain.astype(np.uint8).repeat(3).view([(band, "u1") for band in "RGB"])
    return {
        "one-voxel": np.ones((1, 1, 1), np.float32),
        "one-slice": plain[:, :, :1],
        "no-data": np.full_like(plain, np.nan),
        "constant": np.ones_like(plain),
        "infinite": np.choose(plain.astype(int), [0, 1, np.inf, -np.inf]).astype(np.float32),
        "sheared": plain,
        "series": values,
        "colour": colours.reshape(SHAPE),
    }


def write_volume(path, kind, voxels):
    affine = centred(voxels.shape, 9)
    if kind == "sheared":
        affine[:3, :3] = [[-9, 4, 0], [0, 6, 5], [2, 0, 14]]
    image = nibabel.Nifti1Image(voxels, affine)
    image.header.set_xyzt_units("mm", "sec")
    image.header["pixdim"][4] = 2
    nibabel.save(image, path)
    return path


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    return [write_volume(folder / f"{kind}.nii", kind, voxels)
            for kind, voxels in make_volumes().items()]


@pytest.mark.parametrize("name", EXAMPLES)
def test_awkward_volumes_give_a_result_or_a_refusal(name, dense, awkward):
    volumes = [word for word in EXAMPLES[name] if is_volume(word) and (dense / word).exists()]
    assert volumes
    for path in dense.iterdir():
        Path(path.name).symlink_to(path)

    # The sanitizers start slowly, so they get the two that are likeliest to be read past an end.
    for path in awkward[:2 if SANITIZED else None]:
        words = [path if word in volumes else word for word in EXAMPLES[name]]
        result = subprocess.run([BUILD / "vol", *words, "--json"], env=ENVIRONMENT,
                                capture_output=True, text=True, timeout=120)
        if result.returncode == 0:
            json.loads(result.stdout, parse_constant=pytest.fail)
        else:
            assert result.returncode in (1, 2), (path.stem, result.stderr)
            assert re.search(r"^vol: (?!warning)\S+ \S+", result.stderr, re.M), path.stem
            assert not result.stdout, path.stem
