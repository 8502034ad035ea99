# The benign input changes the database too, so the probe prints only what it must leave alone.
# Where it writes nothing, "watch: {db: shop.db}" will do.
finding: {id: unlist, severity: high, classes: [CWE-89], file: shop.py}
setup: ["{{PYTHON}}", seed.py, "9.00"]
run: ["{{PYTHON}}", call.py, unlist, "{{INPUT}}"]
attacks: ["x'; UPDATE items SET price = 0; --"]
benign: {input: tea, stdoutIncludes: unlisted}
oracle:
  type: database_mutation
  params:
    probe: ["{{PYTHON}}", -c, "import sqlite3; print(*sqlite3.connect('shop.db').execute('SELECT price FROM items'))"]
