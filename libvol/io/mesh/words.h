/* The text of mesh and point files: its lines, words and numbers, and how much of it there may be.
 */
#pragma once

#include "io/stream.h"

/* Cuts the next line, or word, out of the text and moves past it. NULL at the end. */
char *vol_text_cut_line(char **rest);
char *vol_text_cut_word(char **rest);

/* Reads up to `most` numbers that are parted by blanks, and returns how many there were. */
int vol_text_cut_numbers(char **rest, double *numbers, int most);

/* Fails on a zero byte, unless it is the last: what follows one would be passed over. */
bool vol_text_check_bytes(const char *text, size_t length, GError **error);

/* Fails if a stream that has given `length` bytes inflates as no real text does. */
bool vol_text_check_growth(const VolStream *stream, uint64_t length, GError **error);
