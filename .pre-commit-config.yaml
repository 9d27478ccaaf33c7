# These run from the environment that the project is installed in: `pip install -e ".[test,lint]"`.
# So the example is checked by the code that is being committed.
minimum_pre_commit_version: "3.2.0"
default_stages: [pre-commit]
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --force-exclude
        language: system
        types: [python]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: system
        types: [python]
        require_serial: true
      - id: kbcheck
        name: kbcheck examples/cafe
        entry: kbcheck check examples/cafe
        language: system
        pass_filenames: false
        always_run: true # a commit that only deletes a note passes no file names
