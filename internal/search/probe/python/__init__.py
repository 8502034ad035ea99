"""The probes of Python's web frameworks. They are joined into one plugin of the witness."""
