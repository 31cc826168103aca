sources += files(
  'format.c',
  'header.c',
  'read.c',
)
