"""`python -m roughlib` is the command, for where `roughlib` is not on the path."""

import sys

from roughlib.book.command import main

if __name__ == "__main__":
    sys.exit(main())
