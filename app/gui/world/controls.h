/* The mouse and the keyboard in the first person. */
#pragma once

#include "views/view.h"

/* They come before the view's other input, whenever it shows a world from the explorer's eye. */
void volscope_view_add_controls(VolscopeView *view);

bool volscope_view_is_first_person(VolscopeView *view);
