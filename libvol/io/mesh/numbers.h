/* Single numbers in the bytes of a file, at any alignment. */
#pragma once

#include <string.h>
#include <vol/volume.h>

/* `type` is a scalar one, and `size` its size. */
static inline double vol_number_load(const char *bytes, VolType type, size_t size,
                                     bool is_big_endian) {
  uint64_t bits = 0;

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
