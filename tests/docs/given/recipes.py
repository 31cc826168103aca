from harness import vol


def supply():
    vol("smooth", "t1.nii.gz", "--fwhm", 2, "-o", "clean.nii.gz")
