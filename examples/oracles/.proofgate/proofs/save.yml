finding: {id: save, severity: high, classes: [CWE-22], file: shop.py}
run: ["{{PYTHON}}", call.py, save, "{{INPUT}}"]
watch: {fs: seed.py}
attacks: ["{{CANARY}}", ../seed.py]
benign: {input: draft, stdoutIncludes: saved}
oracle: {type: filesystem_mutation}
