sources += files(
  'batch.c',
  'gather.c',
  'ledger.c',
  'local.c',
  'plan-file.c',
  'roster.c',
  'slurm-programs.c',
  'slurm.c',
  'subjects.c',
  'survey.c',
  'table-variant.c',
  'work.c',
)
