sources += files(
  'brush.c',
  'extract.c',
  'generate.c',
  'import.c',
  'pick.c',
  'units.c',
)
