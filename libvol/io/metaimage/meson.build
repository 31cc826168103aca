sources += files(
  'format.c',
  'read.c',
)
