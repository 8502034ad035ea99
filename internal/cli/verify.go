package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"proofgate/internal/finding"
	"proofgate/internal/gate"
	"proofgate/internal/report"
)

type verifyFlags struct {
	gate.VerifyRequest
	finding, pattern, jsonFile, checkReport string
	seconds                                 float64
}

func verifyCommand() *cobra.Command {
	var f verifyFlags
	command := &cobra.Command{
		Use:   "verify --poc FILE",
		Short: "Prove one Python script against one file, with hermaguard's command line",
		Long: `Stage a Python script beside its target, which it imports by base name, and prove it as any other reproducer.

Exit codes: 0 with any verdict, 2 if nothing could run.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if f.checkReport != "" {
				return checkReport(command.OutOrStdout(), f.checkReport)
			}
			return f.verify(command)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.Script, "poc", "", "the script in `FILE`")
	flags.StringVar(&f.Target, "target", "", "the `FILE` with the bug")
	flags.StringVar(&f.finding, "finding", "{}", "`JSON` to copy into the evidence")
	flags.BoolVar(&f.Expect.Fails, "expect-fail", false, "the bug makes the script exit non-zero")
	flags.StringVar(&f.pattern, "expect-output", "", "the bug makes the output match `REGEX` (RE2)")
	flags.Float64Var(&f.seconds, "timeout", 30, "stop each run after `SECONDS`")
	flags.StringVar(&f.jsonFile, "json", "", "write the evidence to `FILE`")
	flags.StringVar(&f.checkReport, "check-report", "", "do what check-report does with `FILE`")
	flags.StringVar(&f.Backend, "backend", "", "confine with `NAME`: auto, namespaces, container or landlock")
	return command
}

func (f *verifyFlags) verify(command *cobra.Command) error {
	if f.jsonFile != "" {
		if sameFile(f.jsonFile, f.Script) || sameFile(f.jsonFile, f.Target) {
			return fmt.Errorf("--json would overwrite %s: name another file", f.jsonFile)
		}
		// An earlier verdict must not outlive a run that fails.
		if err := os.Truncate(f.jsonFile, 0); err != nil && !errors.Is(err, fs.ErrNotExist) && !isDevice(f.jsonFile) {
			return err
		}
	}
	if err := f.check(); err != nil {
		return err
	}
	assessment, err := gate.Verify(command.Context(), f.VerifyRequest)
	if err != nil {
		return err
	}
	verification := report.NewVerification(assessment, json.RawMessage(f.finding))
	verification.Print(command.OutOrStdout())
	if f.jsonFile == "" {
		return nil
	}
	data, err := json.MarshalIndent(verification, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(f.jsonFile, append(data, '\n'), 0o644)
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func isDevice(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

func (f *verifyFlags) check() (err error) {
	const maxSeconds = 3600
	if f.finding == "" {
		f.finding = "{}"
	}
	switch {
	case f.Script == "":
		return errors.New("give --poc FILE or --check-report FILE")
	case !json.Valid([]byte(f.finding)):
		return errors.New(`--finding is not JSON: write it as '{"id": "HG-1", "classes": ["CWE-476"]}'`)
	case !(f.seconds > 0 && f.seconds <= maxSeconds):
		return fmt.Errorf("--timeout must be above 0 and at most %d seconds", maxSeconds)
	}
	f.Timeout = time.Duration(f.seconds * float64(time.Second))
	if f.pattern != "" {
		f.Expect.Pattern, err = compilePythonPattern(f.pattern)
	}
	return err
}

// compilePythonPattern names what Python's patterns have and RE2 lacks.
func compilePythonPattern(pattern string) (*regexp.Regexp, error) {
	// Of Python's escapes, \Z alone has another spelling.
	compiled, err := regexp.Compile(strings.NewReplacer(`\\`, `\\`, `\Z`, `\z`).Replace(pattern))
	if err == nil {
		return compiled, nil
	}
	for _, feature := range []struct{ name, sign string }{
		{"a lookbehind", `\(\?<[=!]`}, {"a lookahead", `\(\?[=!]`}, {"a backreference", `\\[1-9]|\(\?P=`},
		{"an atomic group", `\(\?>`}, {"a conditional group", `\(\?\(`}, {"a comment", `\(\?#`},
		{"a possessive quantifier", `[*+?}]\+`}, {"an inline flag other than i, m and s", `\(\?[ims]*[aLux]`},
	} {
		if regexp.MustCompile(feature.sign).MatchString(pattern) {
			return nil, fmt.Errorf("--expect-output has %s, which RE2 lacks: write the pattern without it", feature.name)
		}
	}
	return nil, fmt.Errorf("--expect-output is not an RE2 pattern: %s", finding.Printable(err.Error()))
}
