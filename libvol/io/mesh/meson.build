sources += files(
  'companion.c',
  'materials.c',
  'save.c',
  'soup-faces.c',
  'soup-finish.c',
  'soup.c',
  'space.c',
  'texture.c',
  'words.c',
)
