sources += files(
  'accessor.c',
  'document.c',
  'format.c',
  'material.c',
  'pose.c',
  'primitive.c',
  'read.c',
  'scene.c',
  'write.c',
)
