"""call.py FUNCTION INPUT. The reproducers share it to stay short; your own script would go under their files."""

import sys

import shop

print(getattr(shop, sys.argv[1])(sys.argv[2]))
