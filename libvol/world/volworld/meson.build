sources += files(
  'database.c',
  'file.c',
  'save.c',
)
