#!/usr/bin/env bash
# What action.yml runs: install this revision of kbcheck apart from the job's own Python, then run it.
set -euo pipefail

action=$GITHUB_ACTION_PATH
python=${INPUT_PYTHON:-$(command -v python3 || echo python)}

fail() {
    echo "::error title=kbcheck could not run::$1"
    exit 2
}

# -I keeps a file of the checked repository, such as venv.py, from being imported.
"$python" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    fail "Python 3.11 or newer is needed; run actions/setup-python first, or set the python input"

case ${INPUT_INSTALL:-true} in
true | True | TRUE)
    environment=$(mktemp -d "${RUNNER_TEMP:-${TMPDIR:-/tmp}}/kbcheck.XXXXXX")
    "$python" -I -m venv "$environment" || fail "Python could not make a virtual environment"
    python=$environment/bin/python
    [ -e "$python" ] || python=$environment/Scripts/python.exe
    "$python" -I -m pip install --quiet --disable-pip-version-check "$action" || fail "pip could not install kbcheck"
    ;;
false | False | FALSE) ;;
*) fail "the input install must be true or false" ;;
esac

exec "$python" "$action/hooks/action.py"
