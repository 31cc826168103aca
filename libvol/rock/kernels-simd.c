/* Mostly plain loops, which the compiler vectorises for each level. */
#include "core/simd.h"
#include "model/tile.h"
#include "rock/kernels.h"
#include "rock/rock.h"

int64_t VOL_KERNEL(vol_count_crossings)(const VolTile *phases, ptrdiff_t offset) {
  int64_t total = 0;

  for (int64_t row = 0; row < vol_tile_count_rows(phases); row++) {
    const uint8_t *voxels = vol_tile_nth_row(phases, row);
    int32_t count = 0;

    for (int64_t x = 0; x < phases->shape[0]; x++)
      count += (voxels[x] ^ voxels[x + offset]) == (VOL_PORE ^ VOL_SOLID);
    total += count;
  }
  return total;
}

/* Vertices − edges + faces − cubes of the lattice that joins the voxels, where those that start at
 * `at` are counted. `flip` is 1 to count the background instead. */
static inline int8_t count_cells(const uint8_t *at, ptrdiff_t y, ptrdiff_t z, uint8_t flip) {
  uint8_t vertex = at[0] ^ flip;
  uint8_t along_x = vertex & (at[1] ^ flip);
  uint8_t along_y = vertex & (at[y] ^ flip);
  uint8_t along_z = vertex & (at[z] ^ flip);
  uint8_t face_xy = along_x & along_y & (at[1 + y] ^ flip);
  uint8_t face_xz = along_x & along_z & (at[1 + z] ^ flip);
  uint8_t face_yz = along_y & along_z & (at[y + z] ^ flip);
  uint8_t cube = face_xy & face_xz & face_yz & (at[1 + y + z] ^ flip);

  return (int8_t)(vertex - along_x - along_y - along_z + face_xy + face_xz + face_yz - cube);
}

/* By duality, a mask joined at corners has the count of its background joined by faces. */
int64_t VOL_KERNEL(vol_count_euler)(const VolTile *mask, int connectivity) {
  int64_t first[3];
  int64_t total = 0;

  for (int axis = 0; axis < 3; axis++)
    first[axis] = mask->origin[axis] == 0 ? -1 : 0;

  for (int64_t z = first[2]; z < mask->shape[2]; z++)
    for (int64_t y = first[1]; y < mask->shape[1]; y++) {
      const uint8_t *voxels = vol_tile_row(mask, y, z);
      int32_t count = 0;

      for (int64_t x = first[0]; x < mask->shape[0]; x++)
        count += count_cells(voxels + x, mask->stride[1], mask->stride[2], connectivity == 26);
      total += count;
    }
  return total;
}
