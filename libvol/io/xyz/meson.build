sources += files(
  'cells.c',
  'format.c',
  'layout.c',
  'read.c',
)
