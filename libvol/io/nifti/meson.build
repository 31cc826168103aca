sources += files(
  'format.c',
  'geometry.c',
  'read.c',
  'write.c',
)
