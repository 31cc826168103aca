LIKE = {"bottle.obj": "surface.ply", "skull.ply": "surface.ply", "pial.gii": "open.obj",
        "zstat.nii.gz": "t2.nii.gz"}
SMALLER = {"--bake 2048": "--bake 64"}
