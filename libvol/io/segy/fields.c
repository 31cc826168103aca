/* The numbers of SEG-Y: header fields and samples. */
#include "io/segy/segy.h"
#include "io/voxels.h"
#include "model/volume.h"

int64_t segy_get(const uint8_t *header, SegyField field, bool big_endian) {
  const uint8_t *bytes = header + field.byte - 1;
  uint64_t bits = 0;

  for (int i = 0; i < field.size; i++)
    bits |= (uint64_t)bytes[big_endian ? i : field.size - 1 - i] << (56 - 8 * i);
  return (int64_t)bits >> (64 - 8 * field.size);
}

double segy_get_real(const uint8_t *header, SegyField field, bool big_endian) {
  int64_t bits = segy_get(header, field, big_endian);
  double value;

  memcpy(&value, &bits, sizeof value);
  return value;
}

void segy_put(uint8_t *header, SegyField field, int64_t value) {
  for (int i = 0; i < field.size; i++)
    header[field.byte - 1 + i] = (uint8_t)(value >> 8 * (field.size - 1 - i));
}

static bool is_short(int byte) {
  return (byte >= 29 && byte < 37) || (byte >= 69 && byte < 73) || (byte >= 89 && byte < 181) ||
         (byte >= 201 && byte < 205) || (byte >= 209 && byte < 225) || (byte >= 229 && byte < 233);
}

/* Revision 0 left all from byte 181 free, and programs put long numbers anywhere there. */
SegyField segy_find_field(int byte) {
  return (SegyField){byte, byte < 181 && is_short(byte) ? 2 : 4};
}

void segy_swap_trace_header(uint8_t *header) {
  bool is_named = memcmp(header + SEGY_HEADER_NAME - 1, "SEG", 3) == 0;
  int end = is_named ? SEGY_HEADER_NAME : SEGY_TRACE_HEADER_BYTES;

  for (SegyField field = {1}; field.byte < end; field.byte += field.size) {
    field.size = is_short(field.byte) ? 2 : 4;
    segy_put(header, field, segy_get(header, field, false));
  }
}

double segy_scale(int64_t value, int64_t scalar) {
  return scalar < 0 ? (double)value / (double)-scalar : (double)(value * MAX(scalar, 1));
}

const SegyFormat *segy_get_format(int64_t code) {
  static const SegyFormat formats[SEGY_LAST_FORMAT + 1] = {
    [SEGY_IBM] = {"ibm32", 4, VOL_FLOAT32},
    [2] = {"int32", 4, VOL_INT32},
    [3] = {"int16", 2, VOL_INT16},
    [5] = {"float32", 4, VOL_FLOAT32},
    [6] = {"float64", 8, VOL_FLOAT64},
    [7] = {"int24", 3, VOL_INT32},
    [8] = {"int8", 1, VOL_INT8},
    [9] = {"int64", 8, VOL_INT64},
    [10] = {"uint32", 4, VOL_UINT32},
    [11] = {"uint16", 2, VOL_UINT16},
    [12] = {"uint64", 8, VOL_UINT64},
    [15] = {"uint24", 3, VOL_UINT32},
    [16] = {"uint8", 1, VOL_UINT8},
  };

  return &formats[code >= 0 && code <= SEGY_LAST_FORMAT ? code : 0];
}

/* A sign, a power of 16 in excess 64, and a fraction of 24 bits. Every one fits in a double. */
static void decode_ibm(void *samples, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    uint32_t ibm;
    double power;

    memcpy(&ibm, (uint32_t *)samples + i, sizeof ibm);

    uint64_t exponent = 1023 + 4 * (ibm >> 24 & 0x7f) - 4 * 64 - 24;
    uint64_t bits = (uint64_t)(ibm >> 31) << 63 | exponent << 52;

    memcpy(&power, &bits, sizeof power);
    ((float *)samples)[i] = (float)((int32_t)(ibm & 0xffffff) * power);
  }
}

/* From the end, since the samples grow. */
static void decode_24_bits(const SegyFormat *format, bool big_endian, uint8_t *samples,
                           int64_t count) {
  for (int64_t i = count - 1; i >= 0; i--) {
    uint32_t bits = (uint32_t)segy_get(samples + 3 * i, (SegyField){1, 3}, big_endian);

    bits &= format->type == VOL_UINT32 ? 0xffffff : UINT32_MAX;
    memcpy(samples + 4 * i, &bits, sizeof bits);
  }
}

void segy_decode(const SegyFormat *format, bool big_endian, void *samples, int64_t count) {
  if (format->size == 3)
    decode_24_bits(format, big_endian, samples, count);
  else if (vol_needs_swap(big_endian))
    VOL_DISPATCH(vol_row_swap)(format->type, samples, count);
  if (format == segy_get_format(SEGY_IBM))
    decode_ibm(samples, count);
}
