package toolchain

import "slices"

// language is a value of a reproducer's lang.
type language struct {
	name string
	// programs are on the box's PATH if the host has them, for scripts to call.
	programs []string
	// native says that programs built with a sanitizer may run.
	native bool
}

func languages() []language {
	return []language{
		{name: "python", programs: []string{"python3"}},
		{name: "javascript", programs: []string{"node"}},
		{name: "typescript", programs: []string{"node"}},
		{name: "go", programs: []string{"go"}},
		{name: "c", programs: []string{"cc"}, native: true},
		{name: "cpp", programs: []string{"c++"}, native: true},
		{name: "java", programs: []string{"java"}},
		{name: "csharp", programs: []string{"dotnet"}},
		{name: "shell", native: true},
	}
}

// Languages lists the values of a reproducer's lang.
func Languages() []string {
	var names []string
	for _, l := range languages() {
		names = append(names, l.name)
	}
	return names
}

func languageNamed(name string) language {
	for _, l := range languages() {
		if l.name == name {
			return l
		}
	}
	return language{native: true}
}

// tool is an interpreter, a compiler or a server that needs more than to be visible.
type tool struct {
	placeholder string
	// names are tried in order.
	names []string
	// companions are programs that come with the tool or run on it.
	companions []string
	// install completes "install ...".
	install string
	// preferred lists programs that go before PATH, and elsewhere patterns of directories that go after.
	preferred func(search) []string
	elsewhere func(search) []string
	configure func(*assembly, *installation) error
}

func tools() []tool {
	return []tool{
		{
			placeholder: "PYTHON", names: []string{"python3", "python"}, companions: []string{"pytest", "pip", "pip3"},
			install: "Python 3", preferred: checkoutPythons, configure: configurePython,
		},
		{
			placeholder: "NODE", names: []string{"node", "nodejs"},
			companions: []string{"npm", "npx", "yarn", "pnpm", "corepack", "tsc", "tsx", "ts-node", "jest", "vitest", "mocha"},
			install:    "Node.js", elsewhere: nvmDirs, configure: configureNode,
		},
		{placeholder: "GO", names: []string{"go"}, install: "Go", elsewhere: goDirs, configure: configureGo},
		{placeholder: "CC", names: []string{"cc", "gcc", "clang"}, install: "a C compiler (gcc or clang)", preferred: namedBy("CC"), configure: configureC},
		{placeholder: "CXX", names: []string{"c++", "g++", "clang++"}, install: "a C++ compiler (g++ or clang++)", preferred: namedBy("CXX"), configure: configureC},
		{placeholder: "JAVA", names: []string{"java"}, companions: []string{"mvn", "gradle"}, install: "a JDK", elsewhere: javaDirs, configure: configureJava},
		{placeholder: "JAVAC", names: []string{"javac"}, companions: []string{"jar"}, install: "a JDK (a JRE has no compiler)", elsewhere: javaDirs, configure: configureJavac},
		{placeholder: "DOTNET", names: []string{"dotnet"}, install: "the .NET SDK", elsewhere: dotnetDirs, configure: configureDotnet},
		{names: []string{"cargo", "rustc"}, install: "Rust", configure: configureRust},
		{names: []string{"ruby"}, companions: []string{"bundle", "rake", "rspec"}, install: "Ruby", configure: configureRuby},
		{names: []string{"postgres"}, companions: []string{"initdb", "pg_ctl"}, install: "the PostgreSQL server", elsewhere: postgresDirs},
		{names: []string{"mariadbd"}, companions: []string{"mariadb-install-db"}, install: "the MariaDB server", elsewhere: mariadbDirs},
		{
			// On Ubuntu, chromium-browser only starts a snap, which cannot run in a box.
			placeholder: Browser, names: []string{"chromium", "google-chrome", "google-chrome-stable", "chromium-browser"},
			install: "Chromium or Google Chrome (not as a snap)", configure: configureBrowser,
		},
	}
}

// toolOf is the tool that a program is, or belongs to.
func toolOf(program string) (tool, bool) {
	for _, t := range tools() {
		if slices.Contains(t.names, program) || slices.Contains(t.companions, program) {
			return t, true
		}
	}
	return tool{}, false
}

// OtherNames lists the programs that can stand in for a tool's usual one.
func OtherNames(program string) []string {
	if t, known := toolOf(program); known && t.placeholder != "" && t.names[0] == program {
		return t.names[1:]
	}
	return nil
}
