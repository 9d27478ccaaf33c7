name: kbcheck
description: Lint a Markdown knowledge base, and fail a change that makes its retrieval worse.
branding:
  icon: search
  color: blue

inputs:
  root:
    description: The fleet, or a directory of fleets. By default, every fleet in the repository.
    default: ""
  lint:
    description: Whether to lint the notes.
    default: "true"
  gate:
    description: Whether to compare retrieval before and after the change.
    default: "true"
  base:
    description: The branch, tag or commit to compare with. By default it follows from the event.
    default: ""
  gold:
    description: Gold files, one a line. By default, those that the config names or the fleet holds.
    default: ""
  strict:
    description: Whether drift fails the gate too.
    default: "false"
  engine:
    description: A command that asks your own search engine, as for --engine. By default the config's search is judged.
    default: ""
  engine-timeout:
    description: The seconds that each run of the engine may take.
    default: ""
  config:
    description: A config file to use in place of .kbcheck.yaml.
    default: ""
  sarif-file:
    description: Where to write the lint's findings as SARIF. By default they are not written.
    default: ""
  python:
    description: A Python of version 3.11 or newer. By default, python3 on PATH.
    default: ""
  install:
    description: Whether to install kbcheck in an environment of its own. If false, that Python must have it.
    default: "true"

outputs:
  passed:
    description: true if every check ran and passed, else false.
    value: ${{ steps.kbcheck.outputs.passed }}
  findings:
    description: The number of lint findings.
    value: ${{ steps.kbcheck.outputs.findings }}
  regressions:
    description: The number of regressions that fail the gate.
    value: ${{ steps.kbcheck.outputs.regressions }}
  warnings:
    description: The number of lesser losses that the gate warns of, which do not fail it.
    value: ${{ steps.kbcheck.outputs.warnings }}
  base:
    description: The commit that the gate compared with, or nothing if there was none.
    value: ${{ steps.kbcheck.outputs.base }}
  report:
    description: The path of the gate's result as JSON.
    value: ${{ steps.kbcheck.outputs.report }}
  sarif-file:
    description: The path of the SARIF file, if one was written.
    value: ${{ steps.kbcheck.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - id: kbcheck
      shell: bash
      # An expression in `run` would be pasted into the script, so inputs go through the environment.
      env:
        INPUT_ROOT: ${{ inputs.root }}
        INPUT_LINT: ${{ inputs.lint }}
        INPUT_GATE: ${{ inputs.gate }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_GOLD: ${{ inputs.gold }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_ENGINE: ${{ inputs.engine }}
        INPUT_ENGINE_TIMEOUT: ${{ inputs.engine-timeout }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_PYTHON: ${{ inputs.python }}
        INPUT_INSTALL: ${{ inputs.install }}
      run: bash "$GITHUB_ACTION_PATH/hooks/action.sh"
