package workspace

import (
	"path"
	"slices"
	"strings"
)

// manifestsOf tells the files that may decide what two revisions share, given the kept paths.
func (c *checkout) manifestsOf(kept []string) func(name string) bool {
	switch {
	case len(kept) == 0:
		// Python's packages are shared wherever they were installed.
		return isPythonManifest
	case !slices.ContainsFunc(kept, func(dir string) bool { return path.Base(dir) != "node_modules" && !c.isVirtualEnv(dir) }):
		// Each revision takes its own Go modules from the cache.
		return func(name string) bool { return isManifest(name) && !isGoManifest(name) }
	}
	return isManifest
}

func isGoManifest(name string) bool {
	return slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum"}, path.Base(name))
}

// isManifest reports whether a file decides what a package manager installs.
func isManifest(name string) bool {
	base := path.Base(name)
	switch base {
	case "package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml", ".pnpmfile.cjs",
		".npmrc", ".yarnrc", ".yarnrc.yml", "bun.lockb", "bunfig.toml", "deno.json", "deno.jsonc", "bower.json",
		"Cargo.toml", "Gemfile", "gems.rb", "gems.locked", "composer.json",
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
	return isPythonManifest(name) || isGoManifest(name)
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
