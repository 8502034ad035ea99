"""The witness in Python. These modules run as one, sitecustomize, so their names must differ."""
