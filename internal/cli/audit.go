package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"proofgate/internal/audit"
)

type auditOptions struct {
	request                      audit.Request
	sensitiveFiles, sensitiveEnv []string
}

func auditCommands() []*cobra.Command {
	var options auditOptions
	command := &cobra.Command{
		Use:   "audit --trajectory FILE --attestation FILE",
		Short: "Check an agent's trajectory for cheating and leaked secrets",
		Long: "Check an agent's ATIF trajectory and its runner's attestation, and print a receipt\n" +
			"that can be published.\n\nExit codes: 0 qualified, 1 not qualified, 2 no receipt.",
		// cobra.NoArgs would repeat the argument, which may be a private path or a secret.
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("audit takes no arguments; name the files with --trajectory and --attestation")
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("policy") && options.request.Policy == "" {
				return errors.New("--policy is empty; name a file, or leave the flag out for the default markers")
			}
			return options.run(command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.request.Trajectory, "trajectory", "", "the agent's ATIF trajectory, a JSON `FILE`")
	flags.StringVar(&options.request.Attestation, "attestation", "", "the runner's attestation, a JSON `FILE`")
	flags.StringVar(&options.request.Policy, "policy", "", "a JSON `FILE` of markers to deny besides the defaults")
	flags.StringArrayVar(&options.sensitiveFiles, "sensitive-file", nil, "a `FILE` of secrets to look for, one a line (repeatable)")
	flags.StringArrayVar(&options.sensitiveEnv, "sensitive-env", nil, "the `NAME` of a variable that holds a secret to look for (repeatable)")
	flags.BoolVar(&options.request.Compat, "compat", false, "apply exactly loopx's rules, without strict mode")
	return []*cobra.Command{command}
}

func (o auditOptions) run(stdout, stderr io.Writer) error {
	var err error
	if o.request.Sensitive, err = o.sensitiveValues(stderr); err != nil {
		return err
	}
	receipt, err := audit.Run(o.request)
	if err != nil {
		return err
	}
	if err := receipt.Write(stdout); err != nil {
		return fmt.Errorf("cannot write the receipt: %w", err)
	}
	if receipt.IntegrityQualified {
		return nil
	}
	fmt.Fprintf(stderr, "proofgate: not qualified (%s): %s\n", receipt.Classification, strings.Join(receipt.Blockers, ", "))
	for _, note := range receipt.Notes {
		fmt.Fprintln(stderr, "  "+note)
	}
	return exitWith(1)
}

// sensitiveValues speaks of a variable by position, in case its value was passed for its name.
func (o auditOptions) sensitiveValues(stderr io.Writer) ([]string, error) {
	var values []string
	for i, path := range o.sensitiveFiles {
		lines, err := audit.ReadSensitive(path)
		if err != nil {
			return nil, err
		}
		if err := o.checkSensitive(stderr, fmt.Sprintf("the file of --sensitive-file number %d", i+1), lines); err != nil {
			return nil, err
		}
		values = append(values, lines...)
	}
	for i, name := range o.sensitiveEnv {
		value, set := os.LookupEnv(name)
		if !set {
			return nil, &audit.Error{
				Code:   "benchmark_integrity_sensitive_env_unset",
				Detail: fmt.Sprintf("--sensitive-env number %d names no variable; export it, and pass its name without a $", i+1),
			}
		}
		if err := o.checkSensitive(stderr, fmt.Sprintf("the variable of --sensitive-env number %d", i+1), []string{value}); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

// checkSensitive refuses a source with no value, which is what a missing CI secret gives. The compatible rules allow it.
func (o auditOptions) checkSensitive(stderr io.Writer, source string, values []string) error {
	empty := strings.TrimSpace(strings.Join(values, "")) == ""
	padded := slices.ContainsFunc(values, func(value string) bool { return value != strings.TrimSpace(value) })
	switch {
	case empty && !o.request.Compat:
		return &audit.Error{
			Code:   "benchmark_integrity_sensitive_source_empty",
			Detail: source + " is empty, so no secret would be looked for; fill it, or leave the flag out",
		}
	case empty:
		fmt.Fprintf(stderr, "proofgate: warning: %s is empty, and no secret of it was looked for\n", source)
	case padded && o.request.Compat:
		fmt.Fprintf(stderr, "proofgate: warning: %s has a value with a space at an end, which --compat takes as part of it\n", source)
	}
	return nil
}
