/* What a reader has found so far of a mesh or a point cloud. */
#pragma once

#include "io/mesh/numbers.h"
#include "io/mesh/space.h"
#include "io/mesh/texture.h"
#include "io/mesh/words.h"
#include "model/skin.h"

#include <vol/format.h>

typedef struct {
  uint32_t vertex; /* UINT32_MAX if the file's number is out of all range */
  float uv[2];
  bool is_no_ear; /* it was tried, and its neighbours are as they were */
} VolCorner;

enum { VOL_MOST_FACE_CORNERS = 1 << 16 };

typedef struct {
  VolJob *job;
  GArray *positions;    /* of double[3] */
  GArray *normals;      /* of float[3]; used only if every vertex has one */
  GArray *colours;      /* of uint8_t[4]; vertices past its end are white, unless it is empty */
  double full_colour;   /* 1, 255 or 65535: the least that holds every colour so far */
  GArray *triangles;    /* of uint32_t[3] */
  GArray *uvs;          /* of float[3][2]; triangles past its end get zeros, unless it is empty */
  GArray *choices;      /* of uint32_t, each a material plus 1; likewise, and 0 is none */
  GArray *materials;    /* of VolMaterial */
  GArray *polygon;      /* of VolCorner: the face that is being read */
  bool has_uvs;         /* whether its corners have them */
  uint32_t choice;      /* its material plus 1, or 0 */
  bool has_rough_faces; /* a concave one had too many corners to be cut with care */
  VolTextureStore textures;
  GString *history;
  VolSpace space;
  VolAxes axes;
  bool is_marked; /* the file states those two */
  char *text;     /* the whole file, inflated if it is gzip, followed by a zero byte */
  uint64_t length;
} VolSoup;

/* Starts with the file's bytes and nothing found. */
bool vol_soup_open(VolSoup *soup, const char *path, VolJob *job, GError **error);
void vol_soup_clear(VolSoup *soup);

/* Fails if the job is cancelled, or if the budget has no room for what has been found and so many
 * more vertices and triangles. Readers ask every few thousand records, since the arrays cannot
 * fail to grow. */
bool vol_soup_check_room(const VolSoup *soup, double vertices, double triangles, GError **error);

/* The colour of the last vertex. Files mean 1, 255 or 65535 as full, and few say which, so it is
 * the least of those that holds all the colours, and no less than `full`. Opacity runs to 1. */
void vol_soup_add_colour(VolSoup *soup, const double colour[4], double full);

/* Makes the colours up to so many, with white. */
void vol_soup_pad_colours(VolSoup *soup, guint count);

/* Takes the space or a step of the history from a comment, if it states one. */
void vol_soup_read_comment(VolSoup *soup, const char *comment);

/* A face is given corner by corner, and cut into triangles at its end. `uv` may be NULL. */
void vol_soup_add_corner(VolSoup *soup, double vertex, const float uv[2]);
void vol_soup_end_face(VolSoup *soup);

/* Fails if a face has more than VOL_MOST_FACE_CORNERS. */
bool vol_soup_check_face(double corners, GError **error);

/* A new plain material, which is valid until the next is added. */
VolMaterial *vol_soup_add_material(VolSoup *soup);

/* A mesh, or points if there is no triangle, as the call's vol_mesh_params ask. `weld` joins
 * vertices that are alike in every way. It frees the text first. */
void *vol_soup_finish(VolSoup *soup, bool weld, const VolCall *call, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolSoup, vol_soup_clear)
