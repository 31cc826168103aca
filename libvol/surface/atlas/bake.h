/* Paints a mesh's colours into a texture, on an atlas that is made for it. */
#pragma once

#include <vol/mesh.h>

/* The RGBA at the point of a triangle that has these weights on its corners. On any thread. */
typedef void (*VolShader)(const void *state, int64_t triangle, const double weights[3],
                          uint8_t colour[4]);

/* Gives a new mesh with no skin its UVs, and one material with a texture of `size` squared. */
bool vol_mesh_bake(VolMesh *mesh, int size, VolShader shade, const void *state, VolJob *job,
                   GError **error);
