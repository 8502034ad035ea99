package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"proofgate/internal/finding"
	"proofgate/internal/report"
)

// freeText lists the placeholders, in a flag's usage, of values that may be anything.
var freeText = []string{"TEXT", "JSON", "REGEX"}

// refuseUnsetValues stops at what an unset variable leaves: an empty value if it was quoted, and the next flag
// if it was not. Taken as "not given", --base "$BASE" would let a change be judged by its own policy.
func refuseUnsetValues(command *cobra.Command, _ []string) error {
	if command.Name() == "audit" {
		return nil // It refuses them itself, with its own error codes.
	}
	var problems []error
	command.Flags().Visit(func(flag *pflag.Flag) {
		if placeholder, _ := pflag.UnquoteUsage(flag); slices.Contains(freeText, placeholder) {
			return
		}
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		const remedy = "give it one, or leave the flag out; if the value comes from a variable, that is not set"
		for _, value := range values {
			if next, isFlag := strings.CutPrefix(value, "--"); isFlag && command.Flags().Lookup(flagName(next)) != nil {
				problems = append(problems, fmt.Errorf("--%s has no value before %s\n%s", flag.Name, value, remedy))
			} else if strings.TrimSpace(value) == "" {
				problems = append(problems, fmt.Errorf("--%s has an empty value\n%s", flag.Name, remedy))
			}
		}
	})
	return errors.Join(problems...)
}

func flagName(argument string) string {
	name, _, _ := strings.Cut(argument, "=")
	return name
}

// writesReport reports whether a command line that failed was, or was meant to be, one that replaces the report.
func writesReport(failed *cobra.Command, args []string) bool {
	names := []string{failed.Name()}
	if !failed.HasParent() && len(args) > 0 {
		failed.SuggestionsMinimumDistance = 2
		names = append(failed.SuggestionsFor(args[0]), args...)
	}
	return slices.Contains(names, "run") || slices.Contains(names, "merge")
}

// voidEarlierReport keeps a mistyped command line from leaving the last run's pass in place.
func voidEarlierReport(args []string, cause error) error {
	flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	out := flags.String("out", finding.DefaultOut, "")
	_ = flags.Parse(args) // The command line is known to be wrong.
	if strings.TrimSpace(*out) == "" {
		*out = finding.DefaultOut
	}
	if !report.IsOwn(filepath.Join(*out, finding.JSONFile)) {
		return nil
	}
	return report.Write(*out, report.Failed(cause))
}
