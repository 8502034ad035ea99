# quote causes no effect of its own, so the script uses its answer as a caller would.
finding: {id: quote, severity: high, classes: [CWE-116], file: shop.py}
sink: reproducer
files:
  poc.py: |
    import os, sys, shop
    os.system("echo " + shop.quote(sys.argv[1]))
run: ["{{PYTHON}}", poc.py, "{{INPUT}}"]
attacks: ["$(touch {{CANARY}})"]
benign: {input: two words, stdoutIncludes: two words}
oracle: {type: command_execution}
