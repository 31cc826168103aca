sources += files(
  'rays.c',
  'sweep.c',
  'walker.c',
)
