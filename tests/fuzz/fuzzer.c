/* What libFuzzer calls. VOL_FUZZ_TARGET names the target. */
#include "targets.h"

#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  targets_init();
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  g_autoptr(GError) error = NULL;

  targets_run(g_getenv("VOL_FUZZ_TARGET"), bytes, length, &error);
  return 0;
}

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t room);

/* Replaces the first number in text from a random place on. */
static size_t put_extreme_text(uint8_t *bytes, size_t length, size_t room, GRand *random) {
  static const char *const extremes[] = {
    "0",
    "-1",
    "256",
    "65536",
    "2147483647",
    "-2147483648",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "1e-320",
    "1e-30",
    "1e30",
    "1e308",
    "-1e308",
    "1e999",
    "nan",
  };
  const char *text = extremes[g_rand_int(random) % G_N_ELEMENTS(extremes)];
  size_t size = strlen(text);
  size_t start = g_rand_int(random) % length;

  while (start < length && !g_ascii_isdigit(bytes[start]))
    start++;

  size_t end = start;

  while (end < length && (g_ascii_isdigit(bytes[end]) || bytes[end] == '.'))
    end++;
  if (end == start || length + size > room)
    return LLVMFuzzerMutate(bytes, length, room);
  memmove(bytes + start + size, bytes + end, length - end);
  memmove(bytes + start, text, size);
  return length - (end - start) + size;
}

/* The leading bytes of the largest and least integers and reals, of infinities and of NaNs. */
static size_t put_extreme_field(uint8_t *bytes, size_t length, GRand *random) {
  static const uint8_t leads[][3] = {
    {0x7f, 0xff, 0xff}, {0xff, 0xff, 0xff}, {0x80},       {0x40},       {0},
    {0x7f, 0x7f, 0xff}, {0x7f, 0xef, 0xff}, {0x7f, 0x80}, {0x7f, 0xf0}, {0x00, 0x10},
  };
  const uint8_t *lead = leads[g_rand_int(random) % G_N_ELEMENTS(leads)];
  size_t width = (size_t)2 << g_rand_int(random) % 3;
  size_t size = MIN(width, length);
  uint8_t *field = bytes + g_rand_int(random) % (length - size + 1);
  bool is_big_endian = g_rand_boolean(random);

  for (size_t i = 0; i < size; i++)
    field[is_big_endian ? i : size - 1 - i] = lead[MIN(i, 2)];
  return length;
}

/* Sizes and coordinates overflow at values that changes of single bytes seldom reach. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed) {
  g_autoptr(GRand) random = length > 0 && seed % 3 == 0 ? g_rand_new_with_seed(seed) : NULL;

  if (!random)
    return LLVMFuzzerMutate(bytes, length, room);
  return g_rand_boolean(random) ? put_extreme_text(bytes, length, room, random)
                                : put_extreme_field(bytes, length, random);
}
