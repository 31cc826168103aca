/* A drop-down of texts of any length, such as names of files, that stays narrow. It sends "changed"
 * when the user chooses or volscope_drop_down_set_position() is called, and not as the list does.
 */
#pragma once

#include <adwaita.h>

#define VOLSCOPE_TYPE_DROP_DOWN (volscope_drop_down_get_type())
G_DECLARE_FINAL_TYPE(VolscopeDropDown, volscope_drop_down, VOLSCOPE, DROP_DOWN, AdwBin)

VolscopeDropDown *volscope_drop_down_new(void);

void volscope_drop_down_append(VolscopeDropDown *self, const char *text);
void volscope_drop_down_remove(VolscopeDropDown *self, int position);
void volscope_drop_down_clear(VolscopeDropDown *self);

/* -1 while the list is empty. */
int volscope_drop_down_get_position(VolscopeDropDown *self);
void volscope_drop_down_set_position(VolscopeDropDown *self, int position);

/* The same without the signal. */
void volscope_drop_down_show_position(VolscopeDropDown *self, int position);
