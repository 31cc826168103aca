#include "core/base.h"
#include "world/vox/vox.h"

enum { DEEPEST_GRAPH = 256, MOST_VISITS = 1 << 20 };

/* Reading past the end gives zeros, and is found out afterward. */
typedef struct {
  const uint8_t *at;
  size_t left;
  bool is_cut;
} Cursor;

typedef struct {
  VolVoxInstance own; /* the model, or -1, and the move that this node makes */
  int layer;
  Cursor children;
} Node;

typedef struct {
  VolVox *vox;
  int size[3]; /* of the model to come */
  GHashTable *nodes;
  GHashTable *hidden_layers;
  int visits;
} Parser;

static const VolVoxInstance unmoved = {-1, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

static bool fail(GError **error, const char *reason) {
  return vol_fail(error, VOL_ERROR_FORMAT, _("The file is truncated or corrupt%s%s"), ": ", reason);
}

static Cursor take(Cursor *cursor, size_t length) {
  Cursor part = {cursor->at, MIN(length, cursor->left), length > cursor->left};

  cursor->at += part.left;
  cursor->left -= part.left;
  cursor->is_cut |= part.is_cut;
  return part;
}

static uint32_t take_count(Cursor *cursor) {
  Cursor field = take(cursor, sizeof(uint32_t));
  uint32_t value = 0;

  memcpy(&value, field.at, field.left);
  return GUINT32_FROM_LE(value);
}

static int take_int(Cursor *cursor) {
  return (int32_t)take_count(cursor);
}

static char *take_text(Cursor *cursor) {
  Cursor text = take(cursor, take_count(cursor));

  return g_strndup((const char *)text.at, text.left);
}

static GHashTable *take_dictionary(Cursor *cursor) {
  GHashTable *dictionary = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

  for (uint32_t count = take_count(cursor); count > 0 && !cursor->is_cut; count--) {
    char *key = take_text(cursor);

    g_hash_table_insert(dictionary, key, take_text(cursor));
  }
  return dictionary;
}

static bool take_is_hidden(Cursor *cursor) {
  g_autoptr(GHashTable) attributes = take_dictionary(cursor);

  return g_strcmp0(g_hash_table_lookup(attributes, "_hidden"), "1") == 0;
}

static bool parse_model(Parser *parser, Cursor *chunk, GError **error) {
  VolVoxModel model = {.count = take_count(chunk)};

  model.voxels = (const void *)take(chunk, 4 * (size_t)model.count).at;
  for (int axis = 0; axis < 3; axis++) {
    model.size[axis] = parser->size[axis];
    if (model.size[axis] < 1 || model.size[axis] > VOL_VOX_SIDE)
      return fail(error, _("a model must have a size of 1 to 256 along each axis"));
  }
  for (uint32_t i = 0; !chunk->is_cut && i < model.count; i++)
    for (int axis = 0; axis < 3; axis++)
      if (model.voxels[i][axis] >= model.size[axis])
        return fail(error, _("a voxel lies outside its model"));
  g_array_append_val(parser->vox->models, model);
  return true;
}

/* Two bits give the column of the first row's entry, two that of the second's, three the signs. */
static bool parse_frame(GHashTable *frame, VolVoxInstance *move) {
  const char *translation = g_hash_table_lookup(frame, "_t") ?: "0 0 0";
  guint64 bits = g_ascii_strtoull(g_hash_table_lookup(frame, "_r") ?: "4", NULL, 10);
  int columns[3] = {bits & 3, bits >> 2 & 3};

  columns[2] = 3 - columns[0] - columns[1];
  if (columns[0] == 3 || columns[1] == 3 || columns[0] == columns[1])
    return false;

  for (int row = 0; row < 3; row++) {
    char *end;
    int64_t shift = g_ascii_strtoll(translation, &end, 10);

    if (end == translation || shift < INT32_MIN || shift > INT32_MAX)
      return false;
    translation = end;
    move->translation[row] = shift;
    move->rotation[row][row] = 0;
    move->rotation[row][columns[row]] = bits >> (4 + row) & 1 ? -1 : 1;
  }
  return true;
}

/* Of an animation, the first frame and the first model are taken. */
static bool parse_node(Parser *parser, char kind, Cursor *chunk, GError **error) {
  Node *node = g_new(Node, 1);

  *node = (Node){unmoved, .layer = -1};
  g_hash_table_insert(parser->nodes, GINT_TO_POINTER(take_int(chunk)), node);
  node->own.is_hidden = take_is_hidden(chunk);

  if (kind == 'G') {
    node->children = take(chunk, 4 * (size_t)take_count(chunk));
  } else if (kind == 'S') {
    node->own.model = take_count(chunk) > 0 ? take_int(chunk) : -1;
  } else {
    node->children = take(chunk, 4);
    take_int(chunk); /* reserved */
    node->layer = take_int(chunk);

    g_autoptr(GHashTable) frame = take_count(chunk) > 0 ? take_dictionary(chunk) : NULL;

    if (frame && !parse_frame(frame, &node->own))
      return fail(error, _("a rotation or a translation is not valid"));
  }
  return true;
}

/* Older files call the strength of every kind of material _weight. */
static uint8_t get_strength(GHashTable *properties, const char *name, int full) {
  const char *text =
    g_hash_table_lookup(properties, name) ?: g_hash_table_lookup(properties, "_weight");

  return text ? (uint8_t)lround(full * fmin(fmax(g_ascii_strtod(text, NULL), 0), 1)) : 0;
}

static void parse_material(VolBlockMaterial *palette, Cursor *chunk) {
  uint32_t index = take_count(chunk);
  g_autoptr(GHashTable) properties = take_dictionary(chunk);
  const char *type = g_hash_table_lookup(properties, "_type") ?: "";

  if (index == 0 || index >= VOL_MATERIALS)
    return;
  if (g_str_equal(type, "_emit"))
    palette[index].emission = get_strength(properties, "_emit", VOL_FULL_LIGHT);
  if (g_str_equal(type, "_metal"))
    palette[index].reflectance = get_strength(properties, "_metal", UINT8_MAX);
}

static void parse_colours(VolBlockMaterial *palette, Cursor *chunk) {
  for (int i = 1; i < VOL_MATERIALS; i++) {
    Cursor colour = take(chunk, 4);

    memcpy(palette[i].colour, colour.at, colour.left);
  }
}

static void parse_layer(Parser *parser, Cursor *chunk) {
  int layer = take_int(chunk);

  if (take_is_hidden(chunk))
    g_hash_table_add(parser->hidden_layers, GINT_TO_POINTER(layer));
}

static bool parse_chunk(Parser *parser, const char *name, Cursor *chunk, GError **error) {
  if (g_str_equal(name, "XYZI"))
    return parse_model(parser, chunk, error);
  if (g_str_equal(name, "nTRN") || g_str_equal(name, "nGRP") || g_str_equal(name, "nSHP"))
    return parse_node(parser, name[1], chunk, error);

  if (g_str_equal(name, "SIZE"))
    for (int axis = 0; axis < 3; axis++)
      parser->size[axis] = take_int(chunk);
  else if (g_str_equal(name, "RGBA"))
    parse_colours(parser->vox->palette, chunk);
  else if (g_str_equal(name, "MATL"))
    parse_material(parser->vox->palette, chunk);
  else if (g_str_equal(name, "LAYR"))
    parse_layer(parser, chunk);
  return true;
}

/* MAIN holds all the others, which are read as if they followed it. */
static bool parse_chunks(Parser *parser, Cursor file, GError **error) {
  while (file.left > 0) {
    Cursor tag = take(&file, 4);
    g_autofree char *name = g_strndup((const char *)tag.at, tag.left);
    uint32_t length = take_count(&file);
    uint32_t children_length = take_count(&file);
    Cursor chunk = take(&file, length);
    Cursor children = take(&file, children_length);

    if (file.is_cut)
      return fail(error, _("a chunk ends after the file"));
    if (g_str_equal(name, "MAIN"))
      file = children;
    else if (!parse_chunk(parser, name, &chunk, error))
      return false;
    if (chunk.is_cut)
      return fail(error, _("a chunk is shorter than its contents"));
  }
  return parser->vox->models->len > 0 || fail(error, _("it holds no model"));
}

static VolVoxInstance compose(const VolVoxInstance *parent, const VolVoxInstance *own) {
  VolVoxInstance both = {own->model, .is_hidden = parent->is_hidden || own->is_hidden};

  for (int row = 0; row < 3; row++) {
    both.translation[row] = parent->translation[row];
    for (int k = 0; k < 3; k++) {
      both.translation[row] += parent->rotation[row][k] * own->translation[k];
      for (int column = 0; column < 3; column++)
        both.rotation[row][column] += parent->rotation[row][k] * own->rotation[k][column];
    }
  }
  return both;
}

static bool flatten(Parser *parser, int id, const VolVoxInstance *parent, int depth,
                    GError **error) {
  const Node *node = g_hash_table_lookup(parser->nodes, GINT_TO_POINTER(id));

  if (!node || node->own.model >= (int)parser->vox->models->len)
    return fail(error, _("the scene names a node or a model that is missing"));
  if (depth > DEEPEST_GRAPH || ++parser->visits > MOST_VISITS)
    return fail(error, _("the scene holds itself, or over a million nodes"));

  VolVoxInstance here = compose(parent, &node->own);

  here.is_hidden |= g_hash_table_contains(parser->hidden_layers, GINT_TO_POINTER(node->layer));
  if (here.model >= 0)
    g_array_append_val(parser->vox->instances, here);
  for (Cursor children = node->children; children.left > 0;)
    if (!flatten(parser, take_int(&children), &here, depth + 1, error))
      return false;
  return true;
}

/* A cube of six levels without its black, then ramps of red, green, blue and grey. */
static void fill_default_palette(VolBlockMaterial *palette) {
  static const uint8_t ramp[] = {14, 13, 11, 10, 8, 7, 5, 4, 2, 1};

  palette[0] = (VolBlockMaterial){"air"};
  for (int i = 0; i < 215; i++)
    palette[1 + i] = (VolBlockMaterial){
      .colour = {255 - i / 36 * 51, 255 - i / 6 % 6 * 51, 255 - i % 6 * 51, 255}};
  for (int i = 0; i < 40; i++) {
    palette[216 + i] = (VolBlockMaterial){.colour[3] = 255};
    for (int channel = 0; channel < 3; channel++)
      palette[216 + i].colour[channel] = i / 10 == channel || i >= 30 ? 17 * ramp[i % 10] : 0;
  }
}

bool vol_vox_parse(VolVox *vox, const uint8_t *bytes, size_t length, GError **error) {
  g_autoptr(GHashTable) nodes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GHashTable) hidden_layers = g_hash_table_new(NULL, NULL);
  Parser parser = {vox, .nodes = nodes, .hidden_layers = hidden_layers};
  Cursor file = {bytes, length};

  take(&file, 4);
  vox->version = take_int(&file);
  vox->models = g_array_new(false, false, sizeof(VolVoxModel));
  fill_default_palette(vox->palette);
  if (!parse_chunks(&parser, file, error))
    return false;
  if (g_hash_table_size(nodes) == 0)
    return true;

  vox->instances = g_array_new(false, false, sizeof(VolVoxInstance));
  return flatten(&parser, 0, &unmoved, 0, error);
}

void vol_vox_clear(VolVox *vox) {
  g_clear_pointer(&vox->models, g_array_unref);
  g_clear_pointer(&vox->instances, g_array_unref);
}
