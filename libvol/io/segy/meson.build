sources += files(
  'fields.c',
  'file.c',
  'format.c',
  'grid.c',
  'read.c',
  'scan.c',
  'traces.c',
  'write.c',
)
