"""The Action's entry point. Run as a file, it keeps the checked repository off Python's import path."""

import sys

try:
    from kbcheck.integrations.github_action import main
except ModuleNotFoundError as error:
    print(f"::error title=kbcheck could not run::{error}; leave the install input at true")
    sys.exit(2)

sys.exit(main())
