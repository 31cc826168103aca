/* What reading and writing NIfTI share. */
#pragma once

#include <dirent.h> /* first, or nifti1.h breaks it by defining DT_UNKNOWN */

#include <nifti2_io.h>
#include <vol/format.h>

/* Ours: a comment extension (NIFTI_ECODE_COMMENT) that starts with this line holds the history. */
#define VOL_NIFTI_HISTORY "# Volscope history 1\n"

/* The words of our intent_name: "label" or "mask", and this, which tells channels from vectors. */
#define VOL_NIFTI_CHANNELS "channels"

/* The code of a voxel type, and the reverse; VOL_STORED for a code that has no type of ours. */
int vol_nifti_encode_type(VolType type);
VolType vol_nifti_decode_type(int code);

/* The other file of a .hdr and .img pair, in the same letter case; NULL if `path` is neither. */
char *vol_nifti_name_partner(const char *path);

/* Fills in the geometry, the units and the time step. Adds to `doubts` what a user must be warned
 * of, and to `notes` what is only worth knowing. */
void vol_nifti_read_geometry(const nifti_2_header *nifti, VolHeader *header, GPtrArray *doubts,
                             GPtrArray *notes);

/* The reverse. Warns of what NIfTI cannot hold. */
void vol_nifti_write_geometry(const VolHeader *header, nifti_2_header *nifti, VolJob *job);

void *vol_nifti_read(const char *path, VolCall *call, GError **error);
bool vol_nifti_write(void *data, VolOutput *output, VolCall *call, GError **error);

/* Copies the fields that we use between the two versions of the header, in either direction. */
#define VOL_NIFTI_COPY_FIELDS(to, from)                                                            \
  do {                                                                                             \
    for (int i = 0; i < 8; i++) {                                                                  \
      (to)->dim[i] = (from)->dim[i];                                                               \
      (to)->pixdim[i] = (from)->pixdim[i];                                                         \
      (to)->srow_x[i % 4] = (from)->srow_x[i % 4];                                                 \
      (to)->srow_y[i % 4] = (from)->srow_y[i % 4];                                                 \
      (to)->srow_z[i % 4] = (from)->srow_z[i % 4];                                                 \
    }                                                                                              \
    (to)->datatype = (from)->datatype;                                                             \
    (to)->bitpix = (from)->bitpix;                                                                 \
    (to)->scl_slope = (from)->scl_slope;                                                           \
    (to)->scl_inter = (from)->scl_inter;                                                           \
    (to)->xyzt_units = (uint8_t)(from)->xyzt_units;                                                \
    (to)->intent_code = (from)->intent_code;                                                       \
    (to)->qform_code = (from)->qform_code;                                                         \
    (to)->sform_code = (from)->sform_code;                                                         \
    (to)->quatern_b = (from)->quatern_b;                                                           \
    (to)->quatern_c = (from)->quatern_c;                                                           \
    (to)->quatern_d = (from)->quatern_d;                                                           \
    (to)->qoffset_x = (from)->qoffset_x;                                                           \
    (to)->qoffset_y = (from)->qoffset_y;                                                           \
    (to)->qoffset_z = (from)->qoffset_z;                                                           \
    memcpy((to)->intent_name, (from)->intent_name, sizeof(to)->intent_name);                       \
    memcpy((to)->descrip, (from)->descrip, sizeof(to)->descrip);                                   \
  } while (0)
