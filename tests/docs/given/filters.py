LIKE = {"core.tif": "rock.nii.gz"}
