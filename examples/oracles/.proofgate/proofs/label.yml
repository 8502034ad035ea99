# Build with -g, so that the report names label.c.
finding: {id: label, severity: high, classes: [CWE-121], file: label.c}
lang: c
files:
  poc.c: |
    void label(const char *name);
    int main(int argc, char **argv) { label(argv[1]); }
build: ["{{CC}}", -g, -fsanitize=address, -o, poc, poc.c, label.c]
run: [./poc, "{{INPUT}}"]
attacks: [AAAAAAAA]
benign: {input: tea, stdoutIncludes: tea}
oracle: {type: crash_sanitizer}
