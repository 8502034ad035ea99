"""Compiles the witness's scripts in the directory given, and prints the tag that names their bytecode."""

import marshal
import sys

# py_compile would import a good part of the standard library.
HEADER = sys.modules["_frozen_importlib_external"].MAGIC_NUMBER + (1).to_bytes(
    12, "little"
)  # Never checked against the source.

for name in sys.argv[2:]:
    with open(f"{sys.argv[1]}/{name}.py", "rb") as source, open(source.name + "c", "wb") as bytecode:
        bytecode.write(HEADER + marshal.dumps(compile(source.read(), source.name, "exec", optimize=2)))
print(sys.implementation.cache_tag, end="")
