"""`python -m simtlab`."""

import sys

from simtlab.cli import main

if __name__ == "__main__":
    sys.exit(main())
