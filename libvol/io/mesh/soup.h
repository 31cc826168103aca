/* What a reader has found so far of a mesh or a point cloud. */
#pragma once

#include "io/mesh/space.h"
#include "model/skin.h"

#include <vol/format.h>

typedef struct {
  uint32_t vertex; /* UINT32_MAX if the file's number is out of all range */
  float uv[2];
} VolCorner;

typedef struct {
  GArray *positions; /* of double[3] */
  GArray *normals;   /* of float[3]; used only if every vertex has one */
  GArray *colours;   /* of uint8_t[4]; likewise */
  GArray *triangles; /* of uint32_t[3] */
  GArray *uvs;       /* of float[3][2]; triangles past its end get zeros, unless it is empty */
  GArray *choices;   /* of uint32_t, each a material plus 1; likewise, and 0 is none */
  GArray *materials; /* of VolMaterial */
  GArray *polygon;   /* of VolCorner: the face that is being read */
  bool has_uvs;      /* whether its corners have them */
  uint32_t choice;   /* its material plus 1, or 0 */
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

/* Takes the space or a step of the history from a comment, if it states one. */
void vol_soup_read_comment(VolSoup *soup, const char *comment);

/* A face is given corner by corner, and cut into triangles at its end. `uv` may be NULL. */
void vol_soup_add_corner(VolSoup *soup, double vertex, const float uv[2]);
void vol_soup_end_face(VolSoup *soup);

/* A new plain material, which is valid until the next is added. */
VolMaterial *vol_soup_add_material(VolSoup *soup);

/* A mesh, or points if there is no triangle. `weld` joins vertices that are alike in every way. */
void *vol_soup_finish(const VolSoup *soup, bool weld, VolJob *job, GError **error);

/* The same for a format that has vol_mesh_params, which it follows. It frees the text first. */
void *vol_soup_finish_as_asked(VolSoup *soup, bool weld, const VolCall *call, GError **error);

/* Cuts the next line, or word, out of the text and moves past it. NULL at the end. */
char *vol_text_cut_line(char **rest);
char *vol_text_cut_word(char **rest);

/* Reads up to `most` numbers that are parted by blanks, and returns how many there were. */
int vol_text_cut_numbers(char **rest, double *numbers, int most);

/* These take any number that a file may hold. */
static inline float vol_number_to_fraction(double number) {
  return number > 0 ? (float)MIN(number, 1) : 0;
}

static inline uint8_t vol_fraction_to_byte(double fraction) {
  return (uint8_t)(vol_number_to_fraction(fraction) * 255.0 + 0.5);
}

static inline int64_t vol_number_to_label(double number) {
  return number > -0x1p63 && number < 0x1p63 ? (int64_t)number : 0;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolSoup, vol_soup_clear)
