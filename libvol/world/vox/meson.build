sources += files(
  'parse.c',
  'read.c',
  'write.c',
)
