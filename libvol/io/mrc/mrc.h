/* What reading and writing MRC share. The header is that of MRC2014: Cheng et al. 2015,
 * J. Struct. Biol. 192:146. */
#pragma once

#include <vol/format.h>

enum {
  VOL_MRC_STACK_OF_VOLUMES = 401, /* and up to 630: a space group, plus 400 */
  VOL_MRC_LABELS = 10,
  VOL_MRC_LABEL_BYTES = 80,
};

/* Our extras (io/extras.h) run on through the labels, from one that starts with this. */
#define VOL_MRC_EXTRAS "Volscope "

#define VOL_MRC_ANGSTROM 1e-7 /* mm */

typedef struct {
  int32_t shape[3]; /* columns, rows and sections */
  int32_t mode;
  int32_t start[3]; /* the grid index of the first column, row and section */
  int32_t grid[3];  /* intervals along the cell's edges X, Y and Z */
  float cell[3];    /* Å */
  float angles[3];  /* degrees */
  int32_t edge[3];  /* along which the columns, rows and sections run, from 1 */
  float lowest;
  float highest;
  float mean;
  int32_t space_group;
  int32_t extended_bytes;
  int32_t unused[3];
  int32_t version;
  int32_t more_unused[10];
  int32_t imod_stamp;
  int32_t imod_flags;
  int32_t last_unused[9];
  float origin[3]; /* Å along X, Y and Z */
  char magic[4];
  uint8_t machine_stamp[4];
  float deviation;
  int32_t label_count;
  char labels[VOL_MRC_LABELS * VOL_MRC_LABEL_BYTES];
} VolMrcHeader;

G_STATIC_ASSERT(sizeof(VolMrcHeader) == 1024);

/* The type of the voxels in a mode, or of their parts; VOL_STORED if we do not read the mode. */
VolType vol_mrc_decode_mode(int32_t mode);

/* Sets the affine and the units. */
void vol_mrc_decode_geometry(const VolMrcHeader *mrc, VolHeader *header);

bool vol_mrc_write(void *data, VolOutput *output, VolCall *call, GError **error);
