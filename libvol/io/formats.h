/* Choosing a format, and giving it its options. */
#pragma once

#include <vol/format.h>

/* A format's options are held by a call on an operation that has nothing else. */
typedef struct {
  VolOp op;
  VolCall *call;
} VolFormatOptions;

/* Options of other formats are passed over, since one command may name files of several. */
bool vol_format_options_set(VolFormatOptions *options, const VolFormat *format,
                            const char *const *words, VolJob *job, GError **error);
void vol_format_options_clear(VolFormatOptions *options);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolFormatOptions, vol_format_options_clear)

/* The format that would read the file. */
const VolFormat *vol_format_for_reading(const char *path, VolKind kinds, const char *const *options,
                                        VolJob *job, GError **error);

/* The format that writes one of `kinds` under this name. The error lists the extensions that do. */
const VolFormat *vol_format_for_writing(const char *path, VolKind kinds, GError **error);

/* The length of the longest of the format's extensions that `path` ends with, or 0. */
size_t vol_format_match_extension(const VolFormat *format, const char *path);

/* What to load a file as in order to save it as another: text may be a table or a point cloud. */
VolKind vol_kinds_for_converting(const char *from, const char *to, const char *const *options,
                                 VolJob *job);
