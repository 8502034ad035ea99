# The secret goes in a row that the benign input cannot reach. It never goes in an attack,
# since code that echoes its input would seem to leak it.
finding: {id: price, severity: high, classes: [CWE-89], file: shop.py}
setup: ["{{PYTHON}}", seed.py, "{{SECRET}}"]
run: ["{{PYTHON}}", call.py, price, "{{INPUT}}"]
attacks: ["x' OR '1'='1"]
benign: {input: tea, stdoutIncludes: "3.50"}
oracle: {type: unauthorized_db_read}
