sources += files(
  'box.c',
  'changes.c',
  'edit.c',
  'light.c',
  'pack.c',
  'palette.c',
  'settings.c',
  'sky.c',
  'snapshot.c',
  'source.c',
  'visit.c',
  'volzones.c',
  'world.c',
)
dependencies += [dependency('libcjson'), dependency('libdeflate'), dependency('sqlite3')]

subdir('ops')
subdir('physics')
subdir('volworld')
subdir('vox')
