#include "connect/seed.h"

#include "core/simd.h"

enum { LANES = VOL_LANES / 2 };

typedef int16_t Shorts __attribute__((vector_size(2 * LANES)));
typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef double Doubles __attribute__((vector_size(8 * LANES)));

static inline Doubles load(const void *row, int64_t x, int64_t count, bool is_int16) {
  Floats floats = {0};
  Shorts shorts = {0};

  if (is_int16)
    memcpy(&shorts, (const int16_t *)row + x, count * sizeof(int16_t));
  else
    memcpy(&floats, (const float *)row + x, count * sizeof(float));
#if VOL_LANES == 16
  /* Here and for AVX2, GCC 12 would convert the halves apart. */
  return is_int16 ? _mm512_cvtepi32_pd(_mm256_cvtepi16_epi32((__m128i)shorts))
                  : _mm512_cvtps_pd(floats);
#elif VOL_LANES == 8
  return is_int16 ? _mm256_cvtepi32_pd(_mm_cvtepi16_epi32(_mm_cvtsi64_si128((int64_t)shorts)))
                  : _mm256_cvtps_pd(floats);
#else
  return is_int16 ? __builtin_convertvector(shorts, Doubles)
                  : __builtin_convertvector(floats, Doubles);
#endif
}

static inline Doubles add_up(const Doubles terms[VOL_SEED_FRAMES]) {
  return ((terms[0] + terms[1]) + (terms[2] + terms[3])) +
         ((terms[4] + terms[5]) + (terms[6] + terms[7]));
}

VOL_INLINE void accumulate(const VolSeedBlock *block, int64_t x, int64_t count, bool is_int16) {
  Doubles *sums = (Doubles *)(block->sums + x);
  int64_t pitch = block->pitch / LANES;
  Doubles first = load(block->first, x, count, is_int16);
  Doubles values[VOL_SEED_FRAMES];
  Doubles terms[VOL_SEED_FRAMES];

#pragma GCC unroll 8
  for (int frame = 0; frame < VOL_SEED_FRAMES; frame++) {
    values[frame] = load(block->frames[frame], x, count, is_int16) - first;
    terms[frame] = values[frame] * values[frame];
  }
  sums[0] += add_up(values);
  sums[pitch] += add_up(terms);

  for (int signal = 0; signal < block->signals; signal++) {
#pragma GCC unroll 8
    for (int frame = 0; frame < VOL_SEED_FRAMES; frame++)
      terms[frame] = values[frame] * block->weights[signal][frame];
    sums[(2 + signal) * pitch] += add_up(terms);
  }
}

void VOL_KERNEL(vol_seed_accumulate)(const VolSeedBlock *block) {
  VolSeedBlock own = *block;
  int64_t x = 0;

  for (; own.is_int16 && x + LANES <= own.length; x += LANES)
    accumulate(&own, x, LANES, true);
  for (; x + LANES <= own.length; x += LANES)
    accumulate(&own, x, LANES, false);
  if (x < own.length)
    accumulate(&own, x, own.length - x, own.is_int16);
}
