import sys

from reticent.cli import main

sys.exit(main())
