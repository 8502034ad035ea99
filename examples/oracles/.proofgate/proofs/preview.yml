finding: {id: preview, severity: high, classes: [CWE-918], file: shop.py}
network: callback
run: ["{{PYTHON}}", call.py, preview, "{{INPUT}}"]
attacks: ["{{CALLBACK_URL}}", "http://localhost:{{CALLBACK_PORT}}/{{NONCE}}"]
benign: {input: "data:,hello", stdoutIncludes: hello}
oracle: {type: outbound_callback}
