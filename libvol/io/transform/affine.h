/* What the formats of affine transforms share. */
#pragma once

#include <vol/format.h>

/* Reads 4×4 numbers as people save them. */
bool vol_affine_text_load(const char *path, VolAffine *affine, VolJob *job, GError **error);

/* Appends the top three rows. */
void vol_affine_text_append(GString *text, const VolAffine *affine);

/* For a format that cannot hold a warp. */
bool vol_transform_require_affine(const VolTransform *transform, GError **error);
