LIKE = {"a.nii": "t1.nii.gz", "b.nii": "t2.nii.gz", "m.nii": "mask.nii.gz",
        "core.tif": "rock.nii.gz", "atlas.nii.gz": "labels.nii.gz", "atlas-to-t1.txt": "move.txt"}
