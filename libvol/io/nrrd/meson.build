sources += files(
  'axes.c',
  'format.c',
  'read.c',
)
