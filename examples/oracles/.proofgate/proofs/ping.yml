# Code injection and unsafe deserialisation use this oracle too.
finding: {id: ping, title: Shell injection in ping, severity: critical, classes: [CWE-78], file: shop.py, line: 10}
lang: python
files:
  poc.py: |
    import sys
    from shop import ping
    print(ping(sys.argv[1]))
run: ["{{PYTHON}}", poc.py, "{{INPUT}}"]
attacks: ["x; touch {{CANARY}}", "$(touch {{CANARY}})"]
benign: {input: localhost, stdoutIncludes: pinging localhost}
oracle: {type: command_execution}
