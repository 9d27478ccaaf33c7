# Save as .github/workflows/kbcheck-health.yml, and replace OWNER and REV.
name: kbcheck health

on:
  schedule:
    - cron: "17 6 * * 1" # every Monday
  workflow_dispatch:

permissions:
  contents: read

jobs:
  health:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # --since reads the history
      - run: pipx install "git+https://github.com/OWNER/kbcheck@REV"
      - run: kbcheck health --since "4 weeks ago" --format markdown >> "$GITHUB_STEP_SUMMARY"
