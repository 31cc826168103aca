LIKE = {"berea.raw": "rock.nii.gz", "core.tif": "rock.nii.gz"}
SMALLER = {"110,110,110": "48,48,48", "--radius 1.2": "--radius 0.1"}
