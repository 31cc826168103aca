sources += files(
  'format.c',
  'mtl.c',
  'read.c',
)
