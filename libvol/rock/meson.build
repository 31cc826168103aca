sources += files(
  'pore-sizes.c',
  'porosity.c',
  'rock.c',
  'shape.c',
  'thickness.c',
)
simd_sources += files(
  'balls-simd.c',
  'kernels-simd.c',
)
