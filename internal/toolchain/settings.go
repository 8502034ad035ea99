package toolchain

import "strings"

// setting is the words after key on the first line that starts with it, in the "key value",
// "key = value" and `key = ["a", "b"]` forms of configuration files.
func setting(text, key string) []string {
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n=\"'[],{}", r) })
		if len(fields) > 1 && fields[0] == key {
			return fields[1:]
		}
	}
	return nil
}

func configValue(config, key string) string {
	for line := range strings.Lines(config) {
		if name, value, _ := strings.Cut(line, "="); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
