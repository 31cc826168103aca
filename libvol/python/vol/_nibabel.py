"""Volumes to and from nibabel, which is imported only when it is needed."""
import warnings
from typing import Any

import numpy as np

from ._job import VolWarning
from ._kinds import pack_affine
from ._native import Header
from ._volume import AXES, CONTENTS, SPACES, UNITS, Volume, as_voxels, lend, make_header

MILLIMETRES = {"meter": 1e3, "micron": 1e-3}
SECONDS = {"sec": 1, "msec": 1e-3, "usec": 1e-6, "unknown": 1}


def is_image(value: Any) -> bool:
    return hasattr(value, "dataobj") and hasattr(value, "affine")


def _read_nifti_fields(image: Any, header: Header) -> None:
    fields = image.header
    code = int(fields["sform_code"] or fields["qform_code"])
    length, time = fields.get_xyzt_units()
    intent, _, name = fields.get_intent()

    # With no code, nibabel makes up an affine with a left and a right.
    affine = np.array(image.affine if code else np.diag([*(*fields.get_zooms(), 1, 1)[:3], 1.0]))
    affine[:3] *= MILLIMETRES.get(length, 1)
    header.affine = pack_affine(affine)
    header.space = code if code <= SPACES.index("template") else SPACES.index("aligned")
    if header.axis:
        header.time_step = float(str(fields["pixdim"][4])) * SECONDS.get(time, 0)
    if intent in ("label", "neuroname"):
        header.content = CONTENTS.index("mask" if name == "mask" else "label")


def from_nibabel(image: Any) -> Volume:
    """A volume that shares the voxels of a nibabel image, and has its geometry and scaling."""
    source = image.dataobj
    is_proxy = hasattr(source, "get_unscaled") and hasattr(source, "slope")
    voxels = np.asanyarray(source.get_unscaled() if is_proxy else source)
    is_vector = voxels.ndim == 5 and voxels.shape[3] == 1
    voxels = as_voxels(voxels[:, :, :, 0] if is_vector else voxels)
    header = make_header(voxels)

    header.units[:] = [UNITS.index("mm")] * 3
    if is_proxy:
        header.slope, header.intercept = source.slope, source.inter
    if "sform_code" in getattr(image.header, "keys", list)():
        _read_nifti_fields(image, header)
    elif image.affine is not None:
        header.affine, header.space = pack_affine(image.affine), SPACES.index("scanner")
    if is_vector:
        header.axis, header.time_step = AXES.index("vector"), 0
    return lend(voxels, header)


def to_nibabel(volume: Volume) -> Any:
    """A nibabel.Nifti1Image that shares the volume's `array`."""
    import nibabel

    header = volume._header
    voxels = volume.array
    is_vector = AXES[header.axis] == "vector"
    is_oriented = volume.space not in ("none", "survey")
    image = nibabel.Nifti1Image(voxels[:, :, :, None] if is_vector else voxels, None,
                                dtype=voxels.dtype)

    if is_oriented:
        image.set_sform(volume.affine, int(header.space))
    elif not np.allclose(volume.affine, np.diag([*volume.spacing, 1])):
        warnings.warn("The volume has no anatomical orientation, so NIfTI keeps only its spacing",
                      VolWarning, stacklevel=2)
    image.header.set_zooms((*volume.spacing, volume.tr or 0, 1)[:image.ndim])
    image.header.set_xyzt_units("mm" if UNITS[header.units[0]] == "mm" else None,
                                "sec" if volume.tr else None)
    if is_vector:
        image.header.set_intent("vector")
    elif volume.content != "intensity":
        image.header.set_intent("label", name="mask" if volume.content == "mask" else "")
    return image
