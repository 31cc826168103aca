LIKE = {"mni.nii.gz": "t1.nii.gz", "atlas.nii.gz": "labels.nii.gz"}
