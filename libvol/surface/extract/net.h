/* A surface net (Gibson 1998; Frisken 2022): a node at each corner between voxels that do not all
 * have one label, and a square on each face between two that differ.
 *
 * Node (x, y, z) is at the low corner of voxel (x, y, z). The grid is ringed by background. */
#pragma once

#include "core/cpu.h"

#include <vol/volume.h>

typedef struct {
  uint32_t x;
  uint32_t y;
  uint32_t label;    /* of its voxel */
  uint32_t below[3]; /* of the voxel before that along each axis */
  uint8_t links;     /* bit 2a: a square has the edge that goes down axis a; bit 2a + 1: up it */
  uint8_t junctions; /* those of the links on which more than two squares meet */
} VolNode;

/* A bit for each axis across which a square starts at the node. */
static inline unsigned vol_node_find_squares(const VolNode *node) {
  return (node->below[0] != node->label) | (node->below[1] != node->label) << 1 |
         (node->below[2] != node->label) << 2;
}

/* The nodes at one z, in order of y and then x. */
typedef struct {
  VolNode *nodes;
  int64_t count;
  int64_t squares;
  int64_t first_node; /* in the whole net */
  int64_t first_square;
} VolNetPlane;

typedef struct {
  VolNetPlane *planes; /* the last of them is empty, and so gives the totals */
  int64_t plane_count;
} VolNet;

/* Refuses once the nodes so far would break the budget at `bytes_per_node`. `net` starts as zero,
 * and must be cleared even if this fails. */
bool vol_net_scan(VolNet *net, VolVolume *volume, int bytes_per_node, VolJob *job, GError **error);
void vol_net_clear(VolNet *net);

/* False unless every value is NaN, which gives 0, or a whole number from 0 to INT32_MAX. */
VOL_KERNEL_DECLARE(bool, vol_net_narrow, (const double *values, uint32_t *labels, int64_t count));

/* `slices` are those before and after a plane, with rows `stride` apart. Lists the places below
 * `count` at which a block of eight voxels that differ starts, and returns how many there are. It
 * reads up to VOL_NET_SLACK labels past the last block. */
enum { VOL_NET_SLACK = 16 };

VOL_KERNEL_DECLARE(int64_t, vol_net_find_nodes,
                   (uint32_t *const slices[2], int64_t stride, int64_t count, uint32_t *places));

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolNet, vol_net_clear)
