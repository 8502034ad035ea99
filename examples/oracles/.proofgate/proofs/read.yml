# An XML entity uses this oracle too, or outbound_callback.
finding: {id: read, severity: high, classes: [CWE-22], file: shop.py}
run: ["{{PYTHON}}", call.py, read, "{{INPUT}}"]
attacks: ["{{SECRET_FILE}}", "../../../../../../../../../../../..{{SECRET_FILE}}"]
benign: {input: home, stdoutIncludes: welcome}
oracle: {type: file_disclosure}
