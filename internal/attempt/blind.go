package attempt

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/session"
)

// instrument is a check without which the bugs of some classes run on in silence.
type instrument struct {
	classes, extensions []string
	// flags build it in, and the first is the one to advise. symbol is in a program that has it.
	flags  []string
	symbol string
}

func (i instrument) isShownBy(sign string) bool {
	return sign == i.symbol || slices.Contains(i.flags, sign)
}

func instruments() []instrument {
	native := []string{".c", ".h", ".cc", ".cpp", ".cxx", ".hpp"}
	cwe := func(numbers string) []string { return strings.Fields(strings.ReplaceAll(" "+numbers, " ", " CWE-")) }
	return []instrument{
		{cwe("119 120 121 122 124 125 126 127 129 131 193 415 416 787 788 805"), native, []string{"-fsanitize=address", "valgrind"}, "__asan_init"},
		{cwe("401"), native, []string{"-fsanitize=address", "-fsanitize=leak", "valgrind"}, "__asan_init"},
		{cwe("190 191 680"), native, []string{"-fsanitize=undefined", "-fsanitize=address", "-fsanitize=signed", "-ftrapv"}, "san_"},
		{cwe("457 908"), native, []string{"-fsanitize=memory", "valgrind"}, "__msan_init"},
		{cwe("362 366 820"), native, []string{"-fsanitize=thread"}, "__tsan_init"},
		{cwe("362 366 820"), []string{".go"}, []string{"-race"}, "__tsan_init"},
	}
}

// leaks reports whether a finding needs the leak check, which is off for any other since most programs leak a little.
func leaks(classes []string) bool {
	return slices.ContainsFunc(classes, func(class string) bool { return slices.Contains([]string{"CWE-401", "CWE-772", "CWE-775"}, class) })
}

// blindness says why the crash oracle could not have seen a finding's class, or is nil. have lists flags and symbols.
func blindness(spec oracle.Spec, classes, targets []string, have func() []string) *finding.Reason {
	if spec.Mechanism() != oracle.ByCrash {
		return nil
	}
	for _, needed := range instruments() {
		i := slices.IndexFunc(classes, func(class string) bool { return slices.Contains(needed.classes, class) })
		if i < 0 || !slices.ContainsFunc(targets, func(file string) bool { return slices.Contains(needed.extensions, path.Ext(file)) }) {
			continue
		}
		if !slices.ContainsFunc(have(), needed.isShownBy) {
			return because(finding.CodeOracleBlind,
				"nothing crashed, but a bug of class %s need not crash a program that was built without %s", classes[i], needed.flags[0])
		}
	}
	return nil
}

// instrumentsOf lists the flags that the reproducer gives, and the symbols in the programs that were built.
func instrumentsOf(r *repro.Reproducer, stage *session.Stage) (have []string) {
	text := strings.Join(slices.Concat(slices.Concat(r.Commands()...), r.Texts()), " ")
	// -fsanitize takes a list.
	text = strings.NewReplacer(",address", " -fsanitize=address", ",undefined", " -fsanitize=undefined", ",leak", " -fsanitize=leak").Replace(text)
	var symbols []string
	for _, known := range instruments() {
		symbols = append(symbols, known.symbol)
		have = append(have, slices.DeleteFunc(known.flags, func(flag string) bool { return !strings.Contains(text, flag) })...)
	}
	// The first layer is the checkout, which holds nothing that was built here.
	for _, layer := range stage.Tree.Layers[min(1, len(stage.Tree.Layers)):] {
		have = append(have, symbolsIn(layer.Dir, symbols)...)
	}
	return have
}

func symbolsIn(dir string, symbols []string) (found []string) {
	const maxProgramBytes = 256 << 20
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	// What cannot be read shows no symbol.
	_ = fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, _ error) error {
		if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 && info.Size() < maxProgramBytes {
			program, _ := root.ReadFile(name)
			lacks := func(symbol string) bool { return !bytes.Contains(program, []byte(symbol)) }
			found = append(found, slices.DeleteFunc(slices.Clone(symbols), lacks)...)
		}
		return nil
	})
	return found
}
