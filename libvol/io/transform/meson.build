sources += files(
  'affine.c',
  'fsl.c',
  'itk.c',
  'warp.c',
)
