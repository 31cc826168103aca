/* What the parts of the renderer share while they draw one slice or 3D view. */
#pragma once

#include "render/camera.h"
#include "render/draw/gl.h"
#include "render/renderer.h"

/* The ray caster has four texture units for each. */
enum { VOL_MOST_VOLUMES = 6 };

/* In bytes. */
enum { VOL_LEAST_BUDGET = 1 << 20, VOL_LARGEST_SOFTWARE_TEXTURE = 1 << 30 };

struct VolRenderer {
  VolWake wake;
  void *wake_data;
  bool is_software;
  uint64_t budget;
  int texture_limit; /* along each axis */
  uint64_t changes;
  GHashTable *programs;
  GLuint palette;    /* a row for each colour map */
  GPtrArray *stores; /* borrowed from the canvases that draw them */
  GPtrArray *shapes;
};

/* From the top left. */
typedef struct {
  int x;
  int y;
  int width;
  int height;
} VolRect;

/* A layer, and what the GPU holds of it. */
typedef struct {
  const VolLayer *layer;
  struct VolStore *store; /* of a volume */
  struct VolShape *shape; /* of a mesh or points */
  int paged_level;        /* that the atlas's table has been made for; -1 if none */
  int64_t first_page[3];
} VolItem;

typedef struct {
  VolRenderer *renderer;
  const VolScene *scene;
  const VolPane *pane;
  VolCamera camera;
  VolRect rect; /* the part of the pane that is drawn */
  VolJob *job;  /* for a figure: wait for the voxels, and finish the picture. Otherwise NULL */
  bool is_moving;
  int volumes;                /* that share the budget */
  GArray *items;              /* those that can be drawn, from the bottom up */
  struct VolTerrain *terrain; /* in their place, for the world view */
  VolDrawStatus *status;
} VolPass;

static inline VolItem *vol_pass_get_item(const VolPass *pass, guint index) {
  return &g_array_index(pass->items, VolItem, index);
}

/* Whether a 3D view shows the three slices. */
static inline bool vol_pass_has_planes(const VolPass *pass) {
  return (pass->scene->planes && !pass->terrain) || pass->pane->view == VOL_VIEW_PLANES;
}

/* Sets what view.glsl declares. `shift` moves the picture by a fraction of a pixel. */
void vol_pass_set_view(const VolPass *pass, const double shift[2]);

/* Makes current a program that includes layers.glsl, and gives it these volumes. */
bool vol_pass_use_layers(const VolPass *pass, const VolItem *const *items, int count,
                         const char *definitions, const char *files, GError **error);

/* Draws a volume on the plane z = 0 of a slice's camera, which in 3D is not the pass's own. */
bool vol_pass_draw_slice(const VolPass *pass, const VolItem *item, const VolCamera *slice,
                         const double shift[2], GError **error);

/* As vol_canvas_draw(), for a region of the pane, which the framebuffer is the size of. With
 * a job, the picture is in the framebuffer that this leaves bound for reading. */
bool vol_canvas_draw_region(VolCanvas *canvas, const VolScene *scene, const VolPane *pane,
                            VolRect region, VolDrawFlags flags, VolJob *job, VolDrawStatus *status,
                            GError **error);
