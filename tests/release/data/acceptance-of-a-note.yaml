# Written by `kbcheck gate --accept`. It excuses these only in the change that adds this file.
version: 2
reason: "chains are no longer sold"
control: "5e069b27c0bba993c6ff587dc32a90aae3863cc6"
regressions:
  - kind: weakened
    note: "garage/knowledge/chains.md"
    fleet: "kb"
