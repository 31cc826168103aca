import shutil

import segyio

SMALLER = {"120,880,132 --min 4000": "10,5,132 --min 500"}


def supply():
    with segyio.open(shutil.copy("cube.sgy", "f3.sgy"), "r+") as file:
        for header in file.header:
            header.update({segyio.su.cdpx: 600000 + 25 * header[segyio.su.iline],
                           segyio.su.cdpy: 6000000 + 25 * header[segyio.su.xline]})
