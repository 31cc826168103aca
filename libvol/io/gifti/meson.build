sources += files(
  'array.c',
  'format.c',
  'read.c',
  'write.c',
)
