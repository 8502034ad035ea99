package toolchain

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

func checkoutPythons(s search) []string {
	var programs []string
	for _, name := range []string{".venv", "venv"} {
		if program := filepath.Join(s.root, name, "bin", "python"); s.root != "" && virtualEnvOf(program) != "" {
			programs = append(programs, program)
		}
	}
	return programs
}

// virtualEnvOf is the virtual environment that holds the program, or "".
func virtualEnvOf(program string) string {
	if dir := filepath.Dir(filepath.Dir(program)); isFile(filepath.Join(dir, "pyvenv.cfg")) {
		return dir
	}
	return ""
}

// describeVirtualEnv adds the Python that an environment was made from. A repository can commit an
// environment that points anywhere, so only what really is a Python becomes visible.
func (s search) describeVirtualEnv(program, venv string) (installation, error) {
	config := readText(filepath.Join(venv, "pyvenv.cfg"))
	python := filepath.Join(venv, "bin", "python")
	links := linkChain(python)
	if within(links[len(links)-1], realPath(venv)) {
		// The interpreter is a copy, and only the configuration tells of its library.
		home := configValue(config, "home")
		links = linkChain(firstExecutable(configValue(config, "executable"), filepath.Join(home, "python3"), filepath.Join(home, "python")))
	}
	base := links[len(links)-1]
	if !isPython(base) {
		return installation{}, fmt.Errorf("the virtual environment %s has lost its Python: create it again with `python3 -m venv --clear`", venv)
	}
	found := installation{program: program, whole: true}
	if !s.inCheckout(base) {
		installed := s.describeFile(base)
		found.visible, found.env, found.base = installed.visible, installed.env, base
	}
	// A box gets the links on the way to what it is shown.
	found.visible = append(found.visible, slices.DeleteFunc(links, s.inCheckout)...)
	if !s.inCheckout(program) {
		found.visible = append(found.visible, s.virtualEnvParts(venv)...)
	} else if target := realPath(venv); !s.inCheckout(target) && len(glob(target, "lib/*/site-packages")) > 0 {
		found.visible = append(found.visible, s.virtualEnvParts(target)...)
	}
	return found, nil
}

// virtualEnvParts leaves out pip.conf, which may hold an index's password.
func (s search) virtualEnvParts(venv string) []string {
	if s.isShared(realPath(venv)) {
		return partsIn(venv, "pyvenv.cfg", "lib/python*")
	}
	return partsIn(venv, "pyvenv.cfg", "bin", "lib", "lib64", "share")
}

func isPython(program string) bool {
	name := filepath.Base(program)
	return filepath.IsAbs(program) && (strings.HasPrefix(name, "python") || strings.HasPrefix(name, "pypy")) &&
		isNative(program) && len(glob(prefixOf(program), "lib*/py*/os.py")) > 0
}

func configurePython(a *assembly, found *installation) error {
	a.setenv("PYTHONUNBUFFERED=1", "PYTHONDONTWRITEBYTECODE=1")
	// Numerical libraries start a thread for each of the host's cores.
	a.sizeEnv(func(cpus, _ int) []string { return []string{fmt.Sprint("OMP_NUM_THREADS=", cpus)} })
	if pythons := checkoutPythons(search{root: a.request.Root}); !a.finder.hostTools && len(pythons) > 0 {
		// An image lacks the Python that the environment was made from. Its own finds the packages as the user's.
		a.setenv("PYTHONUSERBASE=" + virtualEnvOf(pythons[0]))
	}
	if a.HostPython = found.base; found.prefix == "" {
		return nil
	}
	a.HostPython = found.program
	name := filepath.Base(realPath(found.program))
	if strings.HasPrefix(name, "python2") {
		return fmt.Errorf("%s is Python 2: install Python 3", found.program)
	}
	if base := a.userDir("PYTHONUSERBASE", ".local"); base != "" {
		if packages := filepath.Join(base, "lib", name, "site-packages"); isDir(packages) {
			a.Visible = append(a.Visible, packages)
			a.setenv("PYTHONUSERBASE=" + base)
		}
	}
	return nil
}
