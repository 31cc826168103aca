"""Follows the guide in docs/plugins.md, word for word."""
import re
import subprocess
from pathlib import Path

import numpy as np

from harness import BUILD, ENVIRONMENT, ROOT, SANITIZED, read_nifti, write_nifti

GUIDE = (ROOT / "docs/plugins.md").read_text().split("\n## ")[1]
MAKE, INSTALL, REBUILD, _ = re.findall(r"```sh\n(.*?)```", GUIDE, re.S)


def shell(script, folder):
    env = {**ENVIRONMENT, "HOME": str(Path("home").resolve()), "XDG_DATA_HOME": "",
           "PATH": f"{BUILD}:{ENVIRONMENT['PATH']}", "CC": "cc",
           "PKG_CONFIG_PATH": str(BUILD / "meson-uninstalled")}
    if SANITIZED:
        env["LDFLAGS"] = "-fsanitize=address,undefined"
    subprocess.run(["sh", "-ec", script], cwd=folder, env=env, check=True)


def edit(path):
    for diff in re.findall(r"```diff\n(.*?)```", GUIDE, re.S):
        old, new = ("".join(re.findall(rf"^[ {sign}](.*\n)", diff, re.M)) for sign in "-+")
        assert path.read_text().count(old) == 1
        path.write_text(path.read_text().replace(old, new))


def test_a_newcomer_gets_a_filter_into_the_app_and_rebuilds_it(launch):
    voxels = np.arange(720, dtype=np.int16).reshape(8, 9, 10)
    write_nifti("t1.nii.gz", voxels)
    shell(MAKE, ".")
    shell(INSTALL, "amplify")
    np.testing.assert_array_equal(read_nifti("amplify/louder.nii.gz"), 2 * voxels)

    share = Path("home/.local/share").resolve()
    app = launch("t1.nii.gz", env={"XDG_DATA_HOME": str(share)})
    app.wait_for_view()
    app.open_form("amplify")
    app.wait("form: Previewing")

    edit(Path("amplify/amplify.c"))
    shell(REBUILD, "amplify")
    app.wait("plugins reloaded")
    app.key("ctrl+a")
    app.type("7\n")  # in the first field, which is now the offset
    app.wait("done: Running amplify")
    app.export("result.nii")
    np.testing.assert_array_equal(read_nifti("result.nii"), voxels + 7)

    (share / "volscope/plugins/amplify.so").write_text("broken")
    app.wait("warning: Skipped the plugin amplify.so: It is not a shared library")
    app.key("ctrl+shift+p")
    app.wait(r"plugin: .*/unsharp\.so: Adds unsharp")
    app.wait(rf"plugin: {share}/volscope/plugins/amplify\.so: Skipped")
    app.focus("Plugins")
    app.key("Escape")
    app.leave("Plugins")
    app.key("ctrl+z", "ctrl+shift+z")  # the step outlives its plugin
    app.quit()
