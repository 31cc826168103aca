/* MagicaVoxel .vox: chunks of small models, a palette, and a scene graph that places the models.
 * See MagicaVoxel-file-format-vox.txt and -extension.txt in github.com/ephtracy/voxel-model. */
#pragma once

#include "world/palette.h"

#include <vol/format.h>

enum { VOL_VOX_SIDE = 256 };

typedef struct {
  int size[3];
  uint32_t count;
  const uint8_t (*voxels)[4]; /* x, y, z and colour; in the file's bytes */
} VolVoxModel;

/* A model's corner (0, 0, 0) lies at -size / 2, rounded toward zero, before it is moved by this. */
typedef struct {
  int model;
  int rotation[3][3];
  int64_t translation[3];
  bool is_hidden;
} VolVoxInstance;

typedef struct {
  int version;
  GArray *models;
  GArray *instances; /* the scene graph, flattened; NULL without one */
  VolBlockMaterial palette[VOL_MATERIALS];
} VolVox;

/* `vox` starts as zero, and borrows the bytes. */
bool vol_vox_parse(VolVox *vox, const uint8_t *bytes, size_t length, GError **error);
void vol_vox_clear(VolVox *vox);

bool vol_vox_write(void *volume, VolOutput *output, VolCall *call, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolVox, vol_vox_clear)
