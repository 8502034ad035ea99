"""seed.py HIDDEN-PRICE"""

import sqlite3
import sys

with sqlite3.connect("shop.db") as db:
    db.execute("CREATE TABLE items (name, price, listed)")
    db.execute("INSERT INTO items VALUES ('tea', '3.50', 1), ('jam', ?, 0)", sys.argv[1:])
