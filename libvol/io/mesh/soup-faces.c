/* Polygons into triangles: a fan where that covers them once, and otherwise by cutting off ears. */
#include "core/base.h"
#include "core/vector.h"
#include "io/mesh/soup.h"

/* Cutting off ears takes the square of the corners in time. */
enum { MOST_CONCAVE_CORNERS = 4096 };

void vol_soup_add_corner(VolSoup *soup, double vertex, const float uv[2]) {
  VolCorner corner = {vertex >= 0 && vertex < UINT32_MAX ? (uint32_t)vertex : UINT32_MAX};

  for (int axis = 0; uv && axis < 2; axis++)
    corner.uv[axis] = isfinite(uv[axis]) ? uv[axis] : 0;
  soup->has_uvs |= uv != NULL;
  g_array_append_val(soup->polygon, corner);
}

bool vol_soup_check_face(double corners, GError **error) {
  return corners <= VOL_MOST_FACE_CORNERS ||
         vol_fail(error, VOL_ERROR_FORMAT, _("A face has more than %d corners, which is the limit"),
                  VOL_MOST_FACE_CORNERS);
}

static VolCorner *get_corner(const VolSoup *soup, guint index) {
  return &g_array_index(soup->polygon, VolCorner, index % soup->polygon->len);
}

static void add_triangle(VolSoup *soup, guint first, guint second, guint third) {
  const VolCorner *corners[] = {get_corner(soup, first), get_corner(soup, second),
                                get_corner(soup, third)};
  guint index = soup->triangles->len;

  g_array_append_vals(soup->triangles,
                      (uint32_t[]){corners[0]->vertex, corners[1]->vertex, corners[2]->vertex}, 1);
  if (soup->has_uvs) {
    float *uvs = (float *)g_array_set_size(soup->uvs, index + 1)->data + 6 * (size_t)index;

    for (int i = 0; i < 6; i++)
      uvs[i] = corners[i / 2]->uv[i % 2];
  }
  if (soup->choice)
    g_array_append_val(g_array_set_size(soup->choices, index), soup->choice);
}

static VolVector get_place(const VolSoup *soup, guint index) {
  return vol_vector((double *)soup->positions->data + 3 * (size_t)get_corner(soup, index)->vertex);
}

static VolVector find_normal(const VolSoup *soup, guint first, guint second, guint third) {
  VolVector start = get_place(soup, first);

  return vol_vector_cross(vol_vector_subtract(get_place(soup, second), start),
                          vol_vector_subtract(get_place(soup, third), start));
}

/* Positive if the three corners go round as the polygon does. */
static double measure_turn(const VolSoup *soup, VolVector normal, guint first, guint second,
                           guint third) {
  return vol_vector_dot(find_normal(soup, first, second, third), normal);
}

static bool needs_ears(const VolSoup *soup, VolVector *normal) {
  guint count = soup->polygon->len;

  if (count < 4)
    return false;
  for (guint i = 0; i < count; i++)
    if (get_corner(soup, i)->vertex >= soup->positions->len)
      return false;

  for (guint i = 2; i < count; i++)
    *normal = vol_vector_move(*normal, find_normal(soup, 0, i - 1, i), 1);
  for (guint i = 2; i < count; i++)
    if (measure_turn(soup, *normal, 0, i - 1, i) < 0)
      return true;
  return false;
}

/* Whether the triangle of three corners in a row holds no other corner. A face with a hole has
 * corners twice, so one at the ear's own corners does not count. */
static bool is_ear(const VolSoup *soup, VolVector normal, guint first) {
  if (!(measure_turn(soup, normal, first, first + 1, first + 2) > 0))
    return false;

  for (guint other = first + 3; other < first + soup->polygon->len; other++) {
    double near = measure_turn(soup, normal, first, first + 1, other);
    double far = measure_turn(soup, normal, first + 1, first + 2, other);
    double base = measure_turn(soup, normal, first + 2, first, other);

    if (near > 0 && far > 0 && base >= 0)
      return false;
  }
  return true;
}

/* Cutting off an ear can make ears only of its two neighbours. */
static void cut_ears(VolSoup *soup, VolVector normal) {
  GArray *polygon = soup->polygon;

  for (guint first = 0, misses = 0; polygon->len > 3 && misses < polygon->len;) {
    VolCorner *tip = get_corner(soup, first + 1);

    misses++;
    tip->is_no_ear = tip->is_no_ear || !is_ear(soup, normal, first);
    if (!tip->is_no_ear) {
      get_corner(soup, first)->is_no_ear = get_corner(soup, first + 2)->is_no_ear = false;
      add_triangle(soup, first, first + 1, first + 2);
      g_array_remove_index(polygon, (first + 1) % polygon->len);
      misses = 0;
    }
    first = (first + 1) % polygon->len;
  }
}

void vol_soup_end_face(VolSoup *soup) {
  VolVector normal = {0};
  bool is_concave = needs_ears(soup, &normal);

  if (is_concave && soup->polygon->len <= MOST_CONCAVE_CORNERS) {
    cut_ears(soup, normal);
  } else if (is_concave && !soup->has_rough_faces) {
    soup->has_rough_faces = true;
    vol_job_warn(soup->job,
                 _("A concave face has more than %d corners, so its triangles overlap. Export the "
                   "mesh as triangles"),
                 MOST_CONCAVE_CORNERS);
  }
  for (guint i = 2; i < soup->polygon->len; i++)
    add_triangle(soup, 0, i - 1, i);
  g_array_set_size(soup->polygon, 0);
  soup->has_uvs = false;
}
