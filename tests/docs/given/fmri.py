from harness import vol

LIKE = {"aal.nii.gz": "labels.nii.gz", "rest.nii.gz": "bold.nii.gz"}


def supply():
    vol("resample", "t1.nii.gz", "--spacing", 9, "-o", "tpl-MNI152NLin2009cAsym_T1w.nii.gz")
    vol("realign", "rest.nii.gz", "--motion", "motion.tsv")
