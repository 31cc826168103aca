sources += files(
  'format.c',
  'write.c',
)
