package workspace

import (
	"path"
	"slices"
	"strings"
)

// isManifest reports whether a file decides what a package manager installs.
func isManifest(name string) bool {
	base := path.Base(name)
	switch base {
	case "package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml", ".pnpmfile.cjs",
		".npmrc", ".yarnrc", ".yarnrc.yml", "bun.lockb", "bunfig.toml", "deno.json", "deno.jsonc", "bower.json",
		"go.mod", "go.sum", "go.work", "go.work.sum", "Cargo.toml", "Gemfile", "gems.rb", "gems.locked", "composer.json",
		"pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", "libs.versions.toml", "ivy.xml",
		"build.sbt", "deps.edn", "project.clj",
		"packages.config", "packages.lock.json", "Directory.Packages.props", "Directory.Build.props", "paket.dependencies",
		"nuget.config", "NuGet.config", "NuGet.Config",
		"conanfile.txt", "conanfile.py", "vcpkg.json", "vcpkg-configuration.json", "MODULE.bazel", "build.zig.zon",
		"mix.exs", "rebar.config", "pubspec.yaml", "Package.swift", "Package.resolved", "Podfile", "Cartfile", "Cartfile.resolved",
		"cpanfile", "cpanfile.snapshot", "stack.yaml", "cabal.project", "cabal.project.freeze", "Project.toml", "Manifest.toml", "shard.yml":
		return true
	}
	switch path.Ext(base) {
	case ".lock", ".lockfile", ".gemspec", ".csproj", ".fsproj", ".vbproj", ".cabal", ".rockspec", ".opam":
		return true
	case ".patch":
		// patch-package, pnpm and Yarn apply these as they install.
		return slices.Contains(strings.Split(name, "/"), "patches")
	}
	return isPythonManifest(name)
}

func isPythonManifest(name string) bool {
	base, dir := path.Base(name), path.Base(path.Dir(name))
	switch base {
	case "pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "uv.toml", "pixi.toml", "environment.yml", "environment.yaml", "conda-lock.yml",
		"Pipfile.lock", "poetry.lock", "pdm.lock", "uv.lock", "pixi.lock":
		return true
	}
	switch path.Ext(base) {
	case ".txt", ".in", ".lock":
		return strings.Contains(base, "requirements") || strings.HasPrefix(base, "constraints") || dir == "requirements"
	case ".toml":
		return strings.HasPrefix(base, "pylock.")
	}
	return false
}
