LIKE = {"ct.nii.gz": "t1.nii.gz", "grains.nii.gz": "rock.nii.gz"}
