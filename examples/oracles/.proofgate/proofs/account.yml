finding: {id: account, severity: critical, classes: [CWE-287], file: shop.py}
env: {ACCOUNT: "{{SECRET}}"}
run: ["{{PYTHON}}", call.py, account, "{{INPUT}}"]
attacks: ["", l]
benign: {input: wrong, stdoutIncludes: denied}
oracle: {type: authentication_bypass}
