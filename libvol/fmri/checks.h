/* Checks of inputs, with errors that name their files. */
#pragma once

#include <vol/volume.h>

enum { VOL_MOST_FRAMES = 100000 };

/* Puts the name of the file that the data come from before an error, and returns false. */
bool vol_blame_origin(const void *data, GError **error);

/* For masks and maps. */
bool vol_require_one_frame(const VolVolume *volume, GError **error);

/* From 2 to VOL_MOST_FRAMES. */
bool vol_require_series(const VolVolume *volume, GError **error);

/* The upper limit alone. It names no file. */
bool vol_require_frames(int64_t frames, GError **error);

/* No fMRI run has a TR of over 100 s: such a value is in milliseconds. */
bool vol_require_seconds(double tr, GError **error);
