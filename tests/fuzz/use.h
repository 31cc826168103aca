#pragma once

#include <vol/data.h>

/* Reads what a parser has let through, as an operation would. Aborts if it breaks a promise of the
 * data model. Accepts NULL. */
void use_data(void *data);
