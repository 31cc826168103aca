sources += files(
  'format.c',
  'read.c',
  'write.c',
)
