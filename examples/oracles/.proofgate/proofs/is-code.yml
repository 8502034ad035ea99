finding: {id: is-code, severity: medium, classes: [CWE-1333], file: shop.py}
run: ["{{PYTHON}}", call.py, is_code, "{{INPUT}}"]
attacks: ["aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!"]
benign: {input: ab-12, stdoutIncludes: "True"}
oracle: {type: resource_exhaustion, params: {minCpuMs: 300}}
