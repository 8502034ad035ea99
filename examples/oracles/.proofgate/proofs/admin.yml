finding: {id: admin, severity: critical, classes: [CWE-863], file: server.py}
lang: python
service:
  run: ["{{PYTHON}}", server.py]
  env: {ADMIN_PAGE: "{{SECRET}}"}
  port: 8080
files:
  client.py: |
    import http.client, sys
    connection = http.client.HTTPConnection("127.0.0.1", 8080)
    connection.request("GET", sys.argv[1])
    print(connection.getresponse().read())
run: ["{{PYTHON}}", client.py, "{{INPUT}}"]
attacks: [/x/../admin]
benign: {input: /, stdoutIncludes: welcome}
oracle: {type: unauthorized_http_access}
