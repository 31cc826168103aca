/* A mesh made fit to have an inside: each hole is closed by a fan from the middle of its rim. */
#pragma once

#include <vol/mesh.h>

typedef struct {
  GArray *positions; /* of float[3], from the mesh's origin */
  GArray *corners;   /* of uint32_t[3] */
  GArray *steps;     /* of uint32_t: what passing in through each triangle adds, modulo 2^32 */
  guint visible;     /* the later triangles close cracks, and have no area on the whole */
  int64_t holes;
  bool is_unoriented; /* neighbours face opposite ways, so only the lowest bit of a sum counts */
} VolShell;

/* The steps add up to a place's label, or else to how often the mesh winds around it. Gaps below
 * `grain` are cracks. Clear it also after a failure. */
bool vol_shell_make(VolShell *shell, VolMesh *mesh, bool counts_labels, double grain, VolJob *job,
                    GError **error);
void vol_shell_clear(VolShell *shell);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolShell, vol_shell_clear)
