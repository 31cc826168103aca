sources += files(
  'format.c',
  'ome.c',
  'pages.c',
  'stack.c',
  'write.c',
)
