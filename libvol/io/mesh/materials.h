/* Materials in the text of OBJ and PLY files. */
#pragma once

#include "io/mesh/soup.h"

/* Starts a comment that holds all of a material but its texture. */
#define VOL_MESH_MATERIAL "vol-material-1: "

/* Appends such a comment, and its line's end. */
void vol_material_append(GString *text, const VolMaterial *material);

/* False, with nothing changed, if it is another comment. */
bool vol_material_parse(VolMaterial *material, char *comment);

/* The distinct textures of a skin, borrowed, and for each material its own among them, or -1. */
typedef struct {
  GPtrArray *textures;
  int *numbers;
} VolTextureList;

VolTextureList vol_texture_list_make(const VolSkin *skin);
void vol_texture_list_clear(VolTextureList *list);

/* Writes them beside `output`, and returns their names. */
GStrv vol_texture_list_save(const VolTextureList *list, VolOutput *output, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolTextureList, vol_texture_list_clear)
