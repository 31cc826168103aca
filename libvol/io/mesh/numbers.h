/* Single numbers, as the files of meshes hold them. */
#pragma once

#include <string.h>
#include <vol/volume.h>

/* At any alignment. `type` is a scalar one, and `size` its size. */
static inline double vol_number_load(const char *bytes, VolType type, size_t size,
                                     bool is_big_endian) {
  uint64_t bits = 0;

  if (size == 4 && !is_big_endian)
    bits = GUINT32_FROM_LE(*(uint32_t *)memcpy(&(uint32_t){0}, bytes, 4));
  else
    for (size_t i = 0; i < size; i++)
      bits = bits << 8 | (uint8_t)bytes[is_big_endian ? i : size - 1 - i];

  switch (type) {
  case VOL_INT8:
    return (int8_t)bits;
  case VOL_INT16:
    return (int16_t)bits;
  case VOL_INT32:
    return (int32_t)bits;
  case VOL_INT64:
    return (double)(int64_t)bits;
  case VOL_FLOAT32:
    return *(float *)memcpy(&(float){0}, &(uint32_t){(uint32_t)bits}, sizeof(float));
  case VOL_FLOAT64:
    return *(double *)memcpy(&(double){0}, &bits, sizeof(double));
  default:
    return (double)bits;
  }
}

/* These take any number that a file may hold. */
static inline float vol_number_to_fraction(double number) {
  return number > 0 ? (float)MIN(number, 1) : 0;
}

static inline uint8_t vol_fraction_to_byte(double fraction) {
  return (uint8_t)(vol_number_to_fraction(fraction) * 255.0 + 0.5);
}

static inline int64_t vol_number_to_label(double number) {
  return number > -0x1p63 && number < 0x1p63 ? (int64_t)number : 0;
}

/* What a colour must count as full, of 1, 255 and 65535. Light may take one a little past 1. */
static inline double vol_colour_find_full(const double *channels, int count, double least) {
  for (int i = 0; i < count; i++)
    least = MAX(least, channels[i] >= 257 ? 65535 : channels[i] >= 2 ? 255 : 1);
  return least;
}
