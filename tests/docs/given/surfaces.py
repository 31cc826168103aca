LIKE = {"ct.nii.gz": "mask.nii.gz", "broken.obj": "open.obj", "front.xyz": "scan.xyz",
        "side.xyz": "other-scan.xyz"}
SMALLER = {"ct.nii.gz": "ct.nii.gz --level 0.5", "--size 256": "--size 16",
           "then reconstruct": "then reconstruct --size 16",
           "-o coarse.png": "--size 32x32 -o coarse.png"}
