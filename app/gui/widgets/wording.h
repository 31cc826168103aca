/* The names, numbers and messages of the command line, as the window shows them. */
#pragma once

#include "core/text.h"
#include "render/scene.h"

#define VOLSCOPE_WORLD_EXTENSION ".volworld"

/* "fill-holes" as "Fill holes", "nan_count" as "NaN count", and "fwhm" as "FWHM". */
char *volscope_dup_title(const char *name);

/* With “Radius” for --radius, and quotation marks for backticks. */
char *volscope_dup_prose(const char *text);

/* The same for a message, with a capital unless it starts with the name of a file. */
char *volscope_dup_explanation(const GError *error);

/* The sizes with `times` between them; the number of frames too, if there are several. */
char *volscope_dup_shape(const VolHeader *header, const char *times);

/* The extension of the format that suits the data best. */
const char *volscope_suggest_extension(void *data);

/* "X,Y,Z" of one point after another, to well within a voxel of every volume. */
char *volscope_dup_points(const VolScene *scene, const double *points, int count);
