from harness import vol

LIKE = {f"haxby/sub-1/func/sub-1_task-view_acq-1slice_run-0{run}_{kind}": f"run-{run}_{kind}"
        for run in (1, 2) for kind in ("bold.nii.gz", "events.tsv")}
MASK = "haxby/derivatives/masks/sub-1_acq-1slice_desc-brain_mask.nii.gz"
LIKE[MASK] = "mask.nii.gz"
SMALLER = {"--permutations 1000": "--permutations 10"}


def supply():
    vol("reduce", "run-1_bold.nii.gz", "then", "threshold", "--min", 0, "-o", MASK)
