/* Scene files (.volscene): the steps that make each layer, and all settings. They hold no voxels.
 * docs/formats/scenes.md has the format. */
#pragma once

#include "recipe/document/document.h"

#define VOL_SCENE_EXTENSION ".volscene"

/* The text of a scene file, with paths relative to `folder`; or absolute, if that is NULL. */
char *vol_scene_file_format(const VolDocument *document, const char *folder, GError **error);

/* Reads the files that the scene names, and runs its steps. Errors do not name `path`. */
VolDocument *vol_scene_file_load(const char *path, VolJob *job, GError **error);

/* The folder that the paths in a scene file are relative to: absolute, with links resolved. */
char *vol_scene_file_dup_folder(const char *path);

enum { VOL_SCENE_VERSION = 1 };
