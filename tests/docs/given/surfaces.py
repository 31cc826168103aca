LIKE = {"ct.nii.gz": "mask.nii.gz"}
SMALLER = {"ct.nii.gz": "ct.nii.gz --level 0.5"}
