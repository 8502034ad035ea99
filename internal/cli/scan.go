package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"proofgate/internal/evidence"
	"proofgate/internal/report"
	"proofgate/internal/scan"
)

type scanOptions struct {
	profile, source    string
	exclude            []string
	force, json, sarif bool
}

func scanCommands() []*cobra.Command {
	var options scanOptions
	command := &cobra.Command{
		Use:   "scan DIR",
		Short: "Check an untrusted skill, plugin or reproducer without running it",
		Long: "Check an untrusted skill, plugin or reproducer directory without running any of it.\n\n" +
			"Exit codes: 0 allowed, 1 blocked or unanswered, 2 could not scan.",
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("scan takes one directory\nsee: proofgate scan --help")
			}
			return options.run(command.Context(), args[0], command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.profile, "profile", string(scan.Plugin), "the `KIND` of directory: skill, plugin or reproducer")
	flags.StringVar(&options.source, "source", string(scan.Community), "the `NAME` of where it came from, which sets the trust in it")
	flags.StringArrayVar(&options.exclude, "exclude", nil, "a `GLOB` of paths in DIR to leave out (repeatable)")
	flags.BoolVar(&options.force, "force", false, "accept what would be asked about, or blocked as caution")
	flags.BoolVar(&options.json, "json", false, "print the result as JSON")
	flags.BoolVar(&options.sarif, "sarif", false, "print the result as SARIF")
	return []*cobra.Command{command}
}

func (o scanOptions) run(ctx context.Context, dir string, stdout io.Writer) error {
	profile, err := o.check()
	if err != nil {
		return err
	}
	findings, err := scan.Dir(ctx, dir, profile, o.excludes)
	if err == nil && profile == scan.Reproducer {
		findings, err = o.withDecodedReproducers(dir, findings)
	}
	if err != nil {
		return err
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	how := scan.Provenance{Scanner: "proofgate", Version: evidence.ToolVersion, Profile: profile, Excluded: o.exclude, Force: o.force}
	result := scan.NewResult(filepath.Base(absolute), o.source, findings, how, time.Now())
	if err := o.print(stdout, result, absolute); err != nil {
		return fmt.Errorf("cannot write the result: %w", err)
	}
	if result.Decision == scan.Allow || result.Decision == scan.Ask && !o.json && !o.sarif && userAccepts(ctx) {
		return nil
	}
	return exitWith(1)
}

func (o scanOptions) print(stdout io.Writer, result scan.Result, dir string) (err error) {
	var document strings.Builder
	switch {
	case o.json:
		err = result.WriteJSON(&document)
	case o.sarif:
		err = result.WriteSARIF(&document, sarifPrefix(dir))
	default:
		return result.WriteText(stdout, report.UseColor(os.Stdout))
	}
	if err == nil { // CI services take a scanned "##vso[" in their log for a command
		_, err = strings.NewReplacer("##", `#\u0023`).WriteString(stdout, document.String())
	}
	return err
}

func (o scanOptions) check() (scan.Profile, error) {
	if o.json && o.sarif {
		return "", errors.New("give --json or --sarif, not both")
	}
	for _, glob := range o.exclude {
		if !doublestar.ValidatePattern(glob) {
			return "", fmt.Errorf("--exclude %q is not a glob: close its brackets and braces", glob)
		}
	}
	return scan.ParseProfile(o.profile)
}

func (o scanOptions) excludes(name string) bool {
	return slices.ContainsFunc(o.exclude, func(glob string) bool {
		glob = path.Clean(glob)
		return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
	})
}

// sarifPrefix makes paths relative to the current directory, as code scanning expects, if that holds dir.
func sarifPrefix(dir string) string {
	current, _ := os.Getwd()
	if relative, err := filepath.Rel(current, dir); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return ""
}

// userAccepts asks only at a terminal: piped input is nobody's answer.
func userAccepts(ctx context.Context) bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return false
	}
	fmt.Fprint(os.Stderr, "Accept it? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}
