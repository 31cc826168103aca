/* Units of length and time, as headers spell them. */
#pragma once

/* The size of a unit, however it is spelled; 0 if it is NULL or no such unit. */
double vol_unit_to_millimetres(const char *name);
double vol_unit_to_seconds(const char *name);
