# The test fails while the bug is there. With "pin", a pull request that weakens it is still judged
# by the base's version. "miss" keeps a skipped test from counting as a fix.
finding: {id: total, severity: high, classes: [CWE-20], file: shop.py}
lang: python
pin: [test_shop.py]
run: ["{{PYTHON}}", -m, pytest, -q, "test_shop.py::test_no_refund"]
oracle:
  type: arbitrary_assertion
  params:
    assert: {exitCode: 1, stdoutIncludes: 1 failed}
    miss: {exitCode: 0, stdoutIncludes: 1 passed}
