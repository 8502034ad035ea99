package lockfile

import "testing"

// Each file has zipper at 1.0.1, beside something that could be taken for zipper 1.0.0.
func TestHas(t *testing.T) {
	for name, text := range map[string]string{
		"uv.lock": "[[package]]\nname = \"app\"\ndependencies = [\n    { name = \"zipper\" },\n]\n\n[[package]]\nname = \"other\"\nversion = \"1.0.0\"\n" +
			"[[package]]\nname = \"zipper\"\nversion = \"1.0.1\"\n",
		"package-lock.json": "  \"\": {\n    \"dependencies\": {\n      \"zipper\": \"^1.0.0\"\n    }\n  },\n  \"node_modules/@types/zipper\": {\n    \"version\": \"1.0.0\"\n  },\n" +
			"  \"node_modules/zipper\": {\n    \"version\": \"1.0.1\",\n    \"resolved\": \"https://r.example/zipper/-/zipper-1.0.1.tgz\"\n  }\n",
		"yarn.lock":         "zipper@^1.0.0:\r\n  version \"1.0.1\"\r\n\r\nunzipper@1.0.0:\r\n  version \"1.0.0\"\r\n",
		"pnpm-lock.yaml":    "  zipper@1.0.1:\n    resolution: {}\n  zipper-cli@1.0.0:\n",
		"pnpm 5":            "  /zipper/1.0.1:\n    dev: false\n",
		"requirements.txt":  "Zipper[fast]==1.0.1 \\\n    --hash=sha256:00\nzipper>=1.0.0\n",
		"go.mod":            "require (\n\tzipper v1.0.1 // indirect\n\texample.com/zipper v1.0.0\n)\n",
		"Gemfile.lock":      "    app (2.0)\n      zipper (~> 1.0.0)\n    zipper (1.0.1)\n      other (= 1.0.0)\n",
		"composer.lock":     "  {\n    \"name\": \"zipper\",\n    \"version\": \"v1.0.1\"\n  },\n  {\n    \"version\": \"1.0.0\"\n",
		"Pipfile.lock":      "  \"zipper\": {\n    \"hashes\": [\n      \"sha256:00\"\n    ],\n    \"version\": \"==1.0.1\"\n  }\n",
		"pom.xml":           "<dependency>\n  <artifactId>zipper</artifactId>\n  <version>1.0.1</version>\n</dependency>\n",
		"packages.lock":     "  \"Zipper\": {\n    \"requested\": \"[1.0.0, )\",\n    \"resolved\": \"1.0.1\"\n  }\n",
		"a longer version":  "zipper==1.0.0.post1\nzipper==1.0.1\nzipper==1.0.0-rc1\n",
		"letters that fold": "İİİİİİ zipper==1.0.1\n",
	} {
		if !Has(text, "zipper", "1.0.1") || Has(text, "zipper", "1.0.0") {
			t.Errorf("%s: has 1.0.1: %v, has 1.0.0: %v", name, Has(text, "zipper", "1.0.1"), Has(text, "zipper", "1.0.0"))
		}
	}
}

func TestEcosystemOf(t *testing.T) {
	for name, want := range map[string]Ecosystem{
		"docs/requirements-dev.txt": Python, "uv.lock": Python, "web/yarn.lock": JavaScript, "patches/a+1.patch": JavaScript,
		"go.sum": Go, "a.gemspec": "ruby", "say.lock": Other, "notes.txt": "", "fix.patch": "", "Makefile": "",
	} {
		if got := EcosystemOf(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
