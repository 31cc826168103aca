/* Vectors of the natural width of the level being compiled. Only for *-simd.c files. */
#pragma once

#include "core/base.h"
#include "core/cpu.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define VOL_LANES 16
#elif defined(__AVX2__)
#define VOL_LANES 8
#else
#define VOL_LANES 4
#endif

/* For a function whose arguments are constants that its loops should be compiled for. */
#define VOL_INLINE static inline __attribute__((always_inline))

typedef float VolFloats __attribute__((vector_size(4 * VOL_LANES)));
typedef int32_t VolInts __attribute__((vector_size(4 * VOL_LANES))); /* also what comparing gives */

static inline VolFloats vol_splat(float value) {
  return value - (VolFloats){0};
}

static inline VolFloats vol_load_floats(const float *from) {
  VolFloats vector;

  memcpy(&vector, from, sizeof vector);
  return vector;
}

static inline void vol_store_floats(float *to, VolFloats vector) {
  memcpy(to, &vector, sizeof vector);
}

/* Where a row may end: only `count` floats are left in it, and any other lanes load as zero. */
VOL_INLINE VolFloats vol_load_some(const float *from, int64_t count) {
  if (count >= VOL_LANES)
    return vol_load_floats(from);
#if VOL_LANES == 16
  return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
#elif VOL_LANES == 8
  return _mm256_maskload_ps(from, (__m256i)((VolInts){0, 1, 2, 3, 4, 5, 6, 7} < (int)count));
#else
  VolFloats vector = {0};

  for (int lane = 0; lane < count; lane++)
    vector[lane] = from[lane];
  return vector;
#endif
}

VOL_INLINE void vol_store_some(float *to, VolFloats vector, int64_t count) {
  if (count >= VOL_LANES) {
    vol_store_floats(to, vector);
    return;
  }
#if VOL_LANES == 16
  _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), vector);
#else
  for (int lane = 0; lane < count; lane++)
    to[lane] = vector[lane];
#endif
}

/* Asks for a line to be brought to the second cache. Only a hint, so any address will do. */
static inline void vol_prefetch(const void *base, ptrdiff_t bytes) {
  __builtin_prefetch((const void *)((uintptr_t)base + bytes), 0, 2);
}

/* For a stream that is worked in runs: as many bytes as this run has, a page further on. The
 * processor would not fetch those while it computes. */
static inline void vol_prefetch_after(const void *run, int64_t bytes) {
  for (int64_t byte = 0; byte < bytes; byte += 64)
    vol_prefetch(run, 4096 + byte);
}

static inline VolFloats vol_select(VolInts where, VolFloats yes, VolFloats no) {
  return (VolFloats)((where & (VolInts)yes) | (~where & (VolInts)no));
}

static inline VolInts vol_is_nan(VolFloats vector) {
  return vector != vector; /* NOLINT(misc-redundant-expression) */
}

/* Both give `b` where either is NaN. */
static inline VolFloats vol_min(VolFloats a, VolFloats b) {
#if VOL_LANES == 16
  return _mm512_min_ps(a, b);
#elif VOL_LANES == 8
  return _mm256_min_ps(a, b);
#else
  return vol_select(a < b, a, b);
#endif
}

static inline VolFloats vol_max(VolFloats a, VolFloats b) {
#if VOL_LANES == 16
  return _mm512_max_ps(a, b);
#elif VOL_LANES == 8
  return _mm256_max_ps(a, b);
#else
  return vol_select(a > b, a, b);
#endif
}

static inline VolInts vol_min_ints(VolInts a, VolInts b) {
#if VOL_LANES == 16
  return (VolInts)_mm512_min_epi32((__m512i)a, (__m512i)b);
#elif VOL_LANES == 8
  return (VolInts)_mm256_min_epi32((__m256i)a, (__m256i)b);
#else
  return b ^ ((a ^ b) & (a < b));
#endif
}

static inline VolInts vol_max_ints(VolInts a, VolInts b) {
#if VOL_LANES == 16
  return (VolInts)_mm512_max_epi32((__m512i)a, (__m512i)b);
#elif VOL_LANES == 8
  return (VolInts)_mm256_max_epi32((__m256i)a, (__m256i)b);
#else
  return b ^ ((a ^ b) & (a > b));
#endif
}

/* A bit for each lane of a comparison, lane 0 lowest. */
static inline unsigned vol_lane_bits(VolInts where) {
#if VOL_LANES == 16
  return _mm512_movepi32_mask((__m512i)where);
#elif VOL_LANES == 8
  return (unsigned)_mm256_movemask_ps((__m256)where);
#else
  return (where[0] & 1) | (where[1] & 2) | (where[2] & 4) | (where[3] & 8);
#endif
}
