/* The voxels of a text header, as NRRD and MetaImage have: after it, in another file, or in many.
 */
#pragma once

#include "io/voxels.h"

typedef enum { VOL_NOTATION_BINARY, VOL_NOTATION_DECIMAL, VOL_NOTATION_HEX } VolNotation;

/* A `byte_skip` that says that the voxels are the last bytes of the file. */
enum { VOL_SKIP_TO_END = -1 };

typedef struct {
  const char *header_path;
  uint64_t offset;  /* where the data start, in each file */
  GPtrArray *paths; /* of files that hold equal shares; NULL for the header's own */
  VolEncoding encoding;
  VolNotation notation;
  int64_t line_skip; /* in each file, before decoding */
  int64_t byte_skip; /* and then after decoding */
  bool big_endian;
} VolPayload;

void vol_payload_clear(VolPayload *payload);

VolVolume *vol_payload_load(const VolPayload *payload, const VolHeader *header, VolJob *job,
                            GError **error);

/* For writing a detached header: adds the data file, named as `output` with another extension, and
 * gives the name by which the header refers to it. */
VolOutput *vol_payload_add_output(VolOutput *output, const char *extension, char **name,
                                  GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolPayload, vol_payload_clear)
