sources += files(
  'analyse.c',
  'describe.c',
  'figures.c',
  'fmri.c',
  'layout.c',
  'page.c',
  'prepare.c',
  'spaces.c',
  'steps.c',
  'subject.c',
)
