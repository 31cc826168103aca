#include "surface/extract/net.h"

#include "core/base.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "segment/labels.h"

#include <stdatomic.h>

enum { PLANES_PER_TASK = 16, ROWS_PER_READ = 32 };

typedef struct {
  VolNet *net;
  VolVolume *volume;
  const int64_t *shape;
  int64_t stride; /* one voxel of background parts each row of a slice from the next */
  int64_t area;   /* the places in a slice at which a block may start */
  int bytes_per_node;
  atomic_int_fast64_t nodes;
  VolJob *job;
} Scan;

static int64_t count_slice_labels(const Scan *scan) {
  return scan->area + scan->stride + 1 + VOL_NET_SLACK;
}

static bool narrow_row(const double *values, uint32_t *labels, int64_t count, GError **error) {
  if (VOL_DISPATCH(vol_net_narrow)(values, labels, count))
    return true;
  for (int64_t x = 0; x < count; x++)
    if (!vol_label_narrow(values[x], &labels[x], error))
      return false;
  return true;
}

static bool read_slice(const Scan *scan, int64_t z, double *values, uint32_t *slice,
                       GError **error) {
  int64_t width = scan->shape[0];

  if (z < 0 || z >= scan->shape[2]) {
    memset(slice, 0, count_slice_labels(scan) * sizeof *slice);
    return true;
  }

  for (int64_t y = 0; y < scan->shape[1]; y += ROWS_PER_READ) {
    int64_t rows = MIN(ROWS_PER_READ, scan->shape[1] - y);
    VolTile tile = vol_tile_make(values, sizeof *values, (int64_t[]){0, y, z, 0},
                                 (int64_t[]){width, rows, 1, 1});

    if (!vol_volume_read(scan->volume, VOL_FLOAT64, &tile, error))
      return false;
    for (int64_t row = 0; row < rows; row++)
      if (!narrow_row(values + row * width, slice + (y + row + 1) * scan->stride + 1, width, error))
        return false;
  }
  return true;
}

/* Voxel x + 2y + 4z of the block is labels[that]. An edge of the net passes between four of them,
 * and has a square for each change of label on the way round. */
static inline void find_links(const uint32_t labels[8], VolNode *node) {
  static const uint8_t rings[6][4] = {{0, 2, 6, 4}, {1, 3, 7, 5}, {0, 1, 5, 4},
                                      {2, 3, 7, 6}, {0, 1, 3, 2}, {4, 5, 7, 6}};

#pragma GCC unroll 6
  for (int link = 0; link < 6; link++) {
    int squares = 0;

    for (int i = 0; i < 4; i++)
      squares += labels[rings[link][i]] != labels[rings[link][(i + 1) % 4]];
    node->links |= (squares > 0) << link;
    node->junctions |= (squares > 2) << link;
  }
}

static VolNode make_node(uint32_t *const slices[2], uint32_t stride, uint32_t place) {
  uint32_t labels[8];

  for (int i = 0; i < 8; i++)
    labels[i] = slices[i / 4][place + i / 2 % 2 * stride + i % 2];

  VolNode node = {place % stride, place / stride, labels[7], {labels[6], labels[5], labels[3]}};

  find_links(labels, &node);
  return node;
}

static bool scan_plane(Scan *scan, uint32_t *const slices[2], uint32_t *places, VolNetPlane *plane,
                       GError **error) {
  int64_t count = VOL_DISPATCH(vol_net_find_nodes)(slices, scan->stride, scan->area, places);
  int64_t squares = 0;

  if (!vol_memory_require(scan->job, (scan->nodes += count) * scan->bytes_per_node, error))
    return false;

  VolNode *nodes = vol_alloc(count, sizeof *nodes, error);

  for (int64_t i = 0; nodes && i < count; i++) {
    VolNode node = make_node(slices, (uint32_t)scan->stride, places[i]);

    nodes[i] = node;
    for (int axis = 0; axis < 3; axis++)
      squares += node.below[axis] != node.label;
  }
  *plane = (VolNetPlane){nodes, count, squares};
  return nodes != NULL;
}

static bool scan_planes(int64_t index, int worker, void *data, GError **error) {
  Scan *scan = data;
  int64_t length = count_slice_labels(scan);
  int64_t first = index * PLANES_PER_TASK;
  int64_t end = MIN(first + PLANES_PER_TASK, scan->shape[2] + 1);
  vol_autofree uint32_t *room = vol_alloc(3 * length, sizeof *room, error);
  vol_autofree double *values =
    room ? vol_alloc(ROWS_PER_READ * scan->shape[0], sizeof *values, error) : NULL;

  if (!values || !read_slice(scan, first - 1, values, room + first % 2 * length, error))
    return false;

  for (int64_t z = first; z < end; z++) {
    uint32_t *slices[] = {room + z % 2 * length, room + (z + 1) % 2 * length};

    if (!vol_job_check(scan->job, error) || !read_slice(scan, z, values, slices[1], error) ||
        !scan_plane(scan, slices, room + 2 * length, &scan->net->planes[z], error))
      return false;
  }
  return true;
}

bool vol_net_scan(VolNet *net, VolVolume *volume, int bytes_per_node, VolJob *job, GError **error) {
  const int64_t *shape = vol_volume_get_header(volume)->shape;
  int64_t area = (shape[0] + 1) * (shape[1] + 1);
  Scan scan = {net, volume, shape, shape[0] + 1, area, bytes_per_node, .job = job};
  uint64_t bytes_each = count_slice_labels(&scan) * sizeof(uint32_t[3]);
  VolLoop loop = {vol_ceil_div(shape[2] + 1, PLANES_PER_TASK),
                  vol_memory_count_workers(job, bytes_each), scan_planes, .data = &scan};

  if (area > INT32_MAX)
    return vol_fail(error, VOL_ERROR_FAILED, _("A slice of labels is limited to 2^31 voxels"));
  if (!vol_memory_require(job, bytes_each + shape[2] * sizeof(VolNetPlane), error))
    return false;

  net->planes = vol_alloc(shape[2] + 2, sizeof *net->planes, error);
  net->plane_count = net->planes ? shape[2] + 2 : 0;
  if (!net->planes || !vol_parallel_run(job, &loop, error))
    return false;

  for (VolNetPlane *plane = net->planes; plane < net->planes + net->plane_count - 1; plane++) {
    plane[1].first_node = plane->first_node + plane->count;
    plane[1].first_square = plane->first_square + plane->squares;
  }
  return true;
}

void vol_net_clear(VolNet *net) {
  for (int64_t z = 0; z < net->plane_count; z++)
    vol_free(net->planes[z].nodes);
  vol_free(net->planes);
}
