/* A bar under the header that stays until it is dismissed: for errors, warnings and offers. */
#pragma once

#include <adwaita.h>
#include <stdbool.h>

#define VOLSCOPE_TYPE_BANNER (volscope_banner_get_type())
G_DECLARE_FINAL_TYPE(VolscopeBanner, volscope_banner, VOLSCOPE, BANNER, AdwBin)

/* The text joins the last few that are already shown. */
void volscope_banner_show(VolscopeBanner *self, const char *text, bool is_error);
void volscope_banner_hide(VolscopeBanner *self);
