/* Stanford PLY: read as text or binary of either byte order, and written as binary. */
#pragma once

#include "io/mesh/soup.h"

/* What a property is to us. */
typedef enum {
  VOL_PLY_X,
  VOL_PLY_NX = VOL_PLY_X + 3,
  VOL_PLY_RED = VOL_PLY_NX + 3,
  VOL_PLY_ALPHA = VOL_PLY_RED + 3,
  VOL_PLY_U,
  VOL_PLY_LABEL = VOL_PLY_U + 2,
  VOL_PLY_TEXTURE,
  VOL_PLY_MATERIAL,
  VOL_PLY_CORNERS, /* this and the next are lists */
  VOL_PLY_UVS,
  VOL_PLY_IGNORED,
} VolPlyRole;

typedef struct {
  VolType type;
  VolType length_type; /* VOL_STORED unless it is a list */
  VolPlyRole role;
} VolPlyProperty;

typedef struct {
  const char *name;
  uint64_t count;
  guint first; /* among the properties */
  guint end;
  unsigned roles; /* a bit for each that it has */
} VolPlyElement;

typedef struct {
  char *rest; /* of the soup's text */
  bool has_format;
  bool is_text;
  bool is_big_endian;
  GArray *elements;
  GArray *properties;
  GPtrArray *pictures; /* the names of the textures */
} VolPlyHeader;

/* Comments go to the soup. Clear the header also after a failure. */
bool vol_ply_header_read(VolPlyHeader *header, VolSoup *soup, GError **error);
void vol_ply_header_clear(VolPlyHeader *header);

void *vol_ply_read(const char *path, VolCall *call, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolPlyHeader, vol_ply_header_clear)
