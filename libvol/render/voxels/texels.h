/* Voxels in the form that the GPU samples, and reading them off the main thread. */
#pragma once

#include "render/draw/gl.h"
#include "render/voxels/errand.h"

/* As in layers.glsl. Labels are coloured as they are read, so no label passes through a float:
 * their alpha is 0 for the background, and otherwise tells apart labels of the same colour. */
typedef enum { VOL_TEXELS_SCALAR, VOL_TEXELS_COLOUR, VOL_TEXELS_LABELS } VolTexelKind;

typedef struct {
  VolTexelKind kind;
  VolHeader numbers; /* its type, slope and intercept turn a texel, or its alpha, into a value */
  size_t size;
  GLenum format;
  GLenum channels;
  GLenum type;
  double gain; /* from what the shader reads to a value, before the intercept */
} VolTexels;

VolTexels vol_texels_choose(const VolLayer *layer);

/* A part of a level, and the range of values in each cell that it touches. */
typedef struct {
  VolTile tile;
  void *buffer;   /* what `tile` points to, unless that is the volume's own memory */
  VolTile ranges; /* of float[2] */
} VolPiece;

/* A set of pieces to read. */
typedef struct {
  VolLayer *layer; /* a copy, for the colours of labels */
  VolVolume *level;
  VolTexels texels;
  int cell; /* voxels along a cell */
  GArray *pieces;
  uint64_t bytes;
  VolErrand errand;
} VolBatch;

VolBatch *vol_batch_new(const VolLayer *layer, VolVolume *level, const VolTexels *texels, int cell);

/* Stops the reading, if it goes on. */
void vol_batch_free(VolBatch *batch);

/* The box is narrowed to the level. */
void vol_batch_add(VolBatch *batch, const VolBox *box, int64_t frame);

static inline VolPiece *vol_batch_get_piece(const VolBatch *batch, guint index) {
  return &g_array_index(batch->pieces, VolPiece, index);
}

/* Copies a tile into the 3D texture that is bound. */
void vol_texels_upload(const VolTexels *texels, const VolTile *tile, const int64_t place[3]);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolBatch, vol_batch_free)
