/* A fuzzer's input is one string of bytes, and a parser may need several files. So an input is a
 * bundle: each file follows a line ">>>> NAME", and a line feed parts it from the next. */
#pragma once

#include <vol/error.h>

/* Makes a scratch folder the working one, until the process ends. */
void bundle_enter_scratch(void);

/* Replaces the files in that folder, and returns their names in order. */
char **bundle_unpack(const uint8_t *bytes, size_t length);
