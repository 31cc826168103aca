/* The searchable list of all operations, which gives way to the form of the chosen one. */
#pragma once

#include "session/session.h"

#include <adwaita.h>

#define VOLSCOPE_TYPE_PALETTE (volscope_palette_get_type())
G_DECLARE_FINAL_TYPE(VolscopePalette, volscope_palette, VOLSCOPE, PALETTE, AdwBin)

VolscopePalette *volscope_palette_new(VolscopeSession *session);

/* Shows the form of an earlier step. */
void volscope_palette_edit(VolscopePalette *self, VolNode *node);

/* Follows the registry, after plugins were reloaded. */
void volscope_palette_refresh(VolscopePalette *self);
