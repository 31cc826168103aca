from manual import make_run

LIKE = {"templates/ch2bet.nii.gz": "t1.nii.gz", "templates/aal.nii.gz": "labels.nii.gz"}
SMALLER = {"/usr/share/mricron/templates": "templates", "--spacing 3": "--spacing 9",
           "0,-52,26": "0,-18,18", "--density 0.04": "--density 0.5"}


def supply():
    make_run("bids/sub-02/func/sub-02_task-objectcategories_bold.nii.gz")
