#include "render/voxels/atlas.h"

#include "core/base.h"
#include "model/tile.h"

/* Slots lie in square sheets; 64 of them make the deepest texture that OpenGL promises. */
enum { SIDE = 16, SHEET = SIDE * SIDE, MOST_SLOTS = 64 * SHEET, BATCH_BYTES = 16 << 20 };

typedef struct VolSlot {
  VolPage page;
  GList link;
} VolSlot;

static guint hash_page(const void *key) {
  const VolPage *page = key;

  return (((guint)page->level * 1021 + page->brick[2]) * 1021 + page->brick[1]) * 1021 +
         page->brick[0];
}

static gboolean is_same_page(const void *a, const void *b) {
  return memcmp(a, b, sizeof(VolPage)) == 0;
}

int vol_atlas_fit(int wanted, uint64_t bytes, const VolTexels *texels) {
  uint64_t most = MIN(bytes / (texels->size * VOL_PAGE * VOL_PAGE * VOL_PAGE), MOST_SLOTS);
  int unit = most >= SHEET ? SHEET : most >= SIDE ? SIDE : 1;

  return (int)MIN(vol_round_up(wanted, unit), (int64_t)most / unit * unit);
}

VolAtlas *vol_atlas_new(int capacity, const VolTexels *texels) {
  VolAtlas *atlas = g_new0(VolAtlas, 1);

  atlas->capacity = capacity;
  atlas->texture = vol_gl_texture_new(texels->format, GL_LINEAR, VOL_PAGE * MIN(capacity, SIDE),
                                      VOL_PAGE * MIN(vol_ceil_div(capacity, SIDE), SIDE),
                                      VOL_PAGE * vol_ceil_div(capacity, SHEET));
  atlas->slots = g_new0(VolSlot, capacity);
  atlas->held = g_hash_table_new(hash_page, is_same_page);
  for (VolSlot *slot = atlas->slots; slot < atlas->slots + capacity; slot++) {
    *slot = (VolSlot){.page.level = -1, .link.data = slot};
    g_queue_push_tail_link(&atlas->by_use, &slot->link);
  }
  return atlas;
}

void vol_atlas_free(VolAtlas *atlas) {
  vol_gl_texture_clear(&atlas->texture);
  vol_gl_texture_clear(&atlas->table);
  g_hash_table_unref(atlas->held);
  g_free(atlas->slots);
  g_free(atlas);
}

/* Marks a slot as just used, and gives its place in bricks. */
static void use(VolAtlas *atlas, VolSlot *slot, uint8_t place[3]) {
  ptrdiff_t index = slot - atlas->slots;

  g_queue_unlink(&atlas->by_use, &slot->link);
  g_queue_push_tail_link(&atlas->by_use, &slot->link);
  place[0] = index % SIDE;
  place[1] = index / SIDE % SIDE;
  place[2] = index / SHEET;
}

static VolBox get_voxels(const VolPage *page) {
  VolBox box;

  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] = (int64_t)page->brick[axis] * VOL_PAGE_STRIDE;
    box.high[axis] = box.low[axis] + VOL_PAGE;
  }
  return box;
}

int vol_atlas_map(VolAtlas *atlas, const VolPageList *list, VolBatch *missing, int64_t frame) {
  static const VolTexels entries = {.channels = GL_RGBA_INTEGER, .type = GL_UNSIGNED_BYTE};
  const int64_t *low = list->box.low;
  const int64_t *high = list->box.high;
  int64_t shape[4] = {high[0] - low[0], high[1] - low[1], high[2] - low[2], 1};
  g_autofree void *buffer = g_malloc0_n(shape[0] * shape[1] * shape[2], 4);
  VolTile table = vol_tile_make(buffer, 4, (int64_t[4]){0}, shape);
  int count = 0;

  for (guint i = 0; i < list->pages->len; i++) {
    const VolPage *page = &g_array_index(list->pages, VolPage, i);
    VolSlot *slot = g_hash_table_lookup(atlas->held, page);
    uint8_t(*row)[4] = vol_tile_row(&table, page->brick[1] - low[1], page->brick[2] - low[2]);
    VolBox voxels = get_voxels(page);

    row[page->brick[0] - low[0]][3] = slot != NULL;
    count += slot == NULL;
    if (slot)
      use(atlas, slot, row[page->brick[0] - low[0]]);
    else if (missing && missing->bytes < BATCH_BYTES)
      vol_batch_add(missing, &voxels, frame);
  }

  vol_gl_texture_clear(&atlas->table);
  atlas->table = vol_gl_texture_new(GL_RGBA8UI, GL_NEAREST, shape[0], shape[1], shape[2]);
  vol_texels_upload(&entries, &table, table.origin);
  return count;
}

void vol_atlas_list_held(const VolAtlas *atlas, int level, const VolBox *box, VolBatch *batch,
                         int64_t frame) {
  for (const VolSlot *slot = atlas->slots; slot < atlas->slots + atlas->capacity; slot++) {
    VolBox voxels = get_voxels(&slot->page);
    bool touches = slot->page.level == level;

    for (int axis = 0; axis < 3; axis++)
      touches = touches && voxels.low[axis] < box->high[axis] && voxels.high[axis] > box->low[axis];
    if (touches)
      vol_batch_add(batch, &voxels, frame);
  }
}

/* At the volume's edge a brick is short. Its last voxels are repeated, for although interpolation
 * gives them no weight, NaN that another brick left there would spread. */
static void upload(const VolTexels *texels, const VolTile *tile, const uint8_t slot[3]) {
  for (int edges = 0; edges < 8; edges++) {
    int64_t place[3];
    VolTile part = *tile;
    bool is_needed = true;

    for (int axis = 0; axis < 3; axis++) {
      bool is_edge = edges >> axis & 1;

      place[axis] = slot[axis] * VOL_PAGE + (is_edge ? tile->shape[axis] : 0);
      is_needed = is_needed && (!is_edge || tile->shape[axis] < VOL_PAGE);
      if (is_edge)
        part = vol_tile_slab(&part, axis, tile->shape[axis] - 1, 1);
    }
    if (is_needed)
      vol_texels_upload(texels, &part, place);
  }
}

void vol_atlas_receive(VolAtlas *atlas, int level, const VolBatch *batch) {
  vol_gl_bind(0, GL_TEXTURE_3D, atlas->texture);
  for (guint i = 0; i < batch->pieces->len; i++) {
    const VolTile *tile = &vol_batch_get_piece(batch, i)->tile;
    VolPage page = {level};
    uint8_t place[3];

    for (int axis = 0; axis < 3; axis++)
      page.brick[axis] = (int32_t)(tile->origin[axis] / VOL_PAGE_STRIDE);

    VolSlot *slot = g_hash_table_lookup(atlas->held, &page) ?: g_queue_peek_head(&atlas->by_use);

    g_hash_table_remove(atlas->held, &slot->page);
    slot->page = page;
    g_hash_table_add(atlas->held, slot);
    use(atlas, slot, place);
    upload(&batch->texels, tile, place);
  }
}
