import h5py
import numpy as np

LIKE = {"core.tif": "rock.nii.gz"}
SMALLER = {"[500]": "[5]", "pyramid/3": "data"}


def supply():
    with h5py.File("scan.h5", "w") as file:
        file["raw/channel0"] = np.ones((4, 5, 6))
