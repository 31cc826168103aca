"""Small worlds, and their blocks as arrays."""
import resource

from harness import SANITIZED, read_nifti, refusal, vol


def meadow(size):
    vol("world-generate", "--preset", "flat", "--size", size, "-o", "meadow.volworld")
    return "meadow.volworld"


def channel(path, name, *words):
    """Indexed [x, y, z] from the world's corner."""
    vol("world-extract", path, "--channel", name, *words, "-o", "channel.nii")
    return read_nifti("channel.nii")


def cheap_refusal(*words):
    """The message of a command that must fail within 1 GB."""
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))

    return refusal(*words, "--threads", 2, preexec_fn=None if SANITIZED else cap)
