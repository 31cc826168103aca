sources += files(
  'format.c',
  'numbered.c',
  'png-slice.c',
)
