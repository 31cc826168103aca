/* Questions about a volume's header. */
#pragma once

#include <vol/volume.h>

/* Limits on what a header may claim. */
#define VOL_MAX_LENGTH (INT64_C(1) << 30)
#define VOL_MAX_VOXELS (INT64_C(1) << 46)

/* Over all frames. */
int64_t vol_header_count_voxels(const VolHeader *header);
uint64_t vol_header_count_bytes(const VolHeader *header);

bool vol_header_is_scaled(const VolHeader *header);

/* Unscaled integers. */
bool vol_header_is_whole(const VolHeader *header);

/* Labels or a mask; or integers of 32 bits or more, which outside seismic are labels as a rule, in
 * a file that does not say so. */
bool vol_header_suggests_labels(const VolHeader *header);

/* Whether the world is RAS+, so that left and right are known. */
bool vol_header_is_oriented(const VolHeader *header);

/* The narrower of float32 and float64 that keeps every value apart. */
VolType vol_header_get_exact_type(const VolHeader *header);

/* The same grid and frames, holding unscaled values of another kind. */
VolHeader vol_header_retype(const VolHeader *header, VolType type, VolContent content);

/* Sets the fourth axis, with one channel. The time step is kept only for VOL_AXIS_TIME. */
void vol_header_set_frames(VolHeader *header, VolAxis axis, int64_t frames);

/* The same shape in space, with every voxel within a hundredth of a voxel of its twin. */
bool vol_header_same_grid(const VolHeader *a, const VolHeader *b);

/* Fails unless they are the same, with a message that offers `resample --like`. */
bool vol_header_require_grid(const VolHeader *reference, const VolHeader *other, GError **error);

/* The nearest voxel; false if it is outside. */
bool vol_header_locate(const VolHeader *header, const double world[3], int64_t index[3]);

/* The fewest steps along a voxel axis that cover a distance, up to VOL_MAX_LENGTH. */
int64_t vol_header_count_steps(const VolHeader *header, int axis, double distance);

/* For each voxel axis, the world axis that it runs most nearly along, and 1 or -1 for its sense. */
void vol_header_match_axes(const VolHeader *header, int world_axis[3], int sense[3]);

/* The choices of a parameter: a voxel axis, or the one that runs most nearly along a world axis. */
#define VOL_AXIS_NAMES "i|j|k|x|y|z"

/* The voxel axis that a position among those choices means. */
int vol_header_find_axis(const VolHeader *header, int choice);

/* The letters that the voxel axes point to, as "LAS"; "" if the volume is not oriented. */
void vol_header_get_orientation(const VolHeader *header, char letters[4]);

const char *vol_type_get_name(VolType type);
const char *vol_unit_get_name(VolUnit unit);
const char *vol_space_get_name(VolSpace space);
const char *vol_axis_get_name(VolAxis axis);
const char *vol_content_get_name(VolContent content);
