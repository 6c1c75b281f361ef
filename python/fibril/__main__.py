import sys

from fibril._cli import main

sys.exit(main())
