// Package lockfile reads what manifests and lockfiles say about one package, and which package an advisory is about.
//
// It parses no format whole. All of them give a package's name and then, on that line or in the lines under it, its version.
package lockfile

import (
	"path"
	"slices"
	"strings"
)

// Ecosystem is a language's package managers.
type Ecosystem string

// The ecosystems that need telling apart. Other is any other, or one that is not known.
const (
	Python     Ecosystem = "python"
	JavaScript Ecosystem = "javascript"
	Go         Ecosystem = "go"
	Other      Ecosystem = "other"
)

type kinds struct {
	ecosystem Ecosystem
	// sources are extensions, and manifests are names or extensions.
	sources, manifests string
}

func table() []kinds {
	return []kinds{
		{Python, ".py", "pyproject.toml setup.py setup.cfg Pipfile uv.toml pixi.toml environment.yml environment.yaml " +
			"conda-lock.yml Pipfile.lock poetry.lock pdm.lock uv.lock pixi.lock"},
		{JavaScript, ".js .cjs .mjs .jsx .ts .cts .mts .tsx", "package.json package-lock.json npm-shrinkwrap.json yarn.lock " +
			"pnpm-lock.yaml pnpm-workspace.yaml .pnpmfile.cjs .npmrc .yarnrc .yarnrc.yml bun.lock bun.lockb bunfig.toml " +
			"deno.json deno.jsonc deno.lock bower.json"},
		{Go, ".go", "go.mod go.sum go.work go.work.sum"},
		{"ruby", ".rb", "Gemfile Gemfile.lock gems.rb gems.locked .gemspec"},
		{"php", ".php", "composer.json composer.lock"},
		{"perl", ".pl .pm", "cpanfile cpanfile.snapshot"},
		{"rust", ".rs", "Cargo.toml Cargo.lock"},
		{"jvm", ".java .kt .scala .clj", "pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts " +
			"libs.versions.toml ivy.xml build.sbt deps.edn project.clj .lockfile"},
		{"dotnet", ".cs .fs .vb", "packages.config packages.lock.json Directory.Packages.props Directory.Build.props " +
			"paket.dependencies nuget.config NuGet.config NuGet.Config .csproj .fsproj .vbproj"},
		{"native", ".c .h .cc .cpp .cxx .hpp", "conanfile.txt conanfile.py conan.lock vcpkg.json vcpkg-configuration.json"},
		{Other, "", "MODULE.bazel build.zig.zon mix.exs rebar.config pubspec.yaml Package.swift Package.resolved Podfile " +
			"Cartfile Cartfile.resolved stack.yaml cabal.project cabal.project.freeze Project.toml Manifest.toml shard.yml " +
			".lock .cabal .rockspec .opam"},
	}
}

func listed(list, word string) bool {
	return word != "" && strings.Contains(" "+list+" ", " "+word+" ")
}

// EcosystemOf is "" unless the file decides what a package manager installs.
func EcosystemOf(name string) Ecosystem {
	base, extension := path.Base(name), path.Ext(name)
	requirements := strings.Contains(base, "requirements") || strings.HasPrefix(base, "constraints") ||
		path.Base(path.Dir(name)) == "requirements"
	switch {
	case requirements && listed(".txt .in .lock", extension), extension == ".toml" && strings.HasPrefix(base, "pylock."):
		return Python
	case extension == ".patch" && slices.Contains(strings.Split(name, "/"), "patches"):
		return JavaScript // patch-package, pnpm and Yarn apply these as they install.
	}
	for _, row := range table() {
		if listed(row.manifests, base) || listed(row.manifests, extension) {
			return row.ecosystem
		}
	}
	return ""
}

// EcosystemOfSource is Other for a file that could use any ecosystem's packages, such as a shell script.
func EcosystemOfSource(name string) Ecosystem {
	for _, row := range table() {
		if listed(row.sources, path.Ext(name)) {
			return row.ecosystem
		}
	}
	return Other
}

// KeepsVersionsApart reports whether a build takes the versions that its own manifest names from a cache of many.
func (e Ecosystem) KeepsVersionsApart() bool { return listed("go rust jvm dotnet", string(e)) }

// Lists reports whether a manifest names each package that it decides. Settings, patches and binary lockfiles do not.
func Lists(name string) bool {
	const others = ".pnpmfile.cjs .npmrc .yarnrc .yarnrc.yml bun.lockb bunfig.toml uv.toml"
	return !listed(others, path.Base(name)) && path.Ext(name) != ".patch"
}
