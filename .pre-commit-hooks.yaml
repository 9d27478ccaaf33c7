- id: kbcheck-all
  name: kbcheck
  description: Lint the notes, and refuse a change that makes retrieval worse, in one process.
  entry: kbcheck hook
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: kbcheck
  name: kbcheck
  description: Lint the Search for lines of a Markdown knowledge base.
  entry: kbcheck check --hook
  language: python
  files: '(?i)\.(md|mdx|markdown|tsv|csv)$|(^|/)((fleet|agent|kb-aliases)\.txt|\.kbcheck[^/]*|\.gitignore)$'
  # A commit that only deletes a note passes no file names, and can still break a link.
  always_run: true
  require_serial: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: kbcheck-gate
  name: kbcheck gate
  description: Refuse a change that makes retrieval worse.
  entry: kbcheck gate --hook
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
