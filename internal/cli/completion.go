package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"proofgate/internal/finding"
	"proofgate/internal/gate"
	"proofgate/internal/payload"
	"proofgate/internal/place"
	"proofgate/internal/setup"
	"proofgate/internal/setup/draft"
	"proofgate/internal/setup/project"
)

// addCompletions gives a flag the same values in every command that has it.
func addCompletions(command *cobra.Command) {
	fixed := func(values ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	}
	files := func(extensions ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(extensions, cobra.ShellCompDirectiveFilterFileExt)
	}
	directories := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	for name, complete := range map[string]cobra.CompletionFunc{
		"repo": directories, "proofs": directories, "base-dir": directories, "out": directories,
		"findings": files("sarif", "json", "yml", "yaml"), "policy": files("yml", "yaml"), "patch": files("patch", "diff"),
		"backend": fixed("auto", "namespaces", "container", "landlock"), "severity": fixed(setup.Severities()...),
		"class": completeClasses, "only": completeIDs, "test": completeTests,
		"jobs": fixed(), "shard": fixed(), "id": fixed(),
		"attack": fixed(), "benign": fixed(), "package": fixed(), "port": fixed(), "request": fixed(),
	} {
		// It fails for a flag that the command lacks, or completes in its own way.
		_ = command.RegisterFlagCompletionFunc(name, complete)
	}
	if command.Name() == "new" {
		command.ValidArgsFunction = completeSubject
	}
	for _, child := range command.Commands() {
		addCompletions(child)
	}
}

func completeClasses(*cobra.Command, []string, string) (values []string, _ cobra.ShellCompDirective) {
	for _, class := range payload.Classes() {
		values = append(values, cobra.CompletionWithDesc(class.CWE(), class.Title))
	}
	return values, cobra.ShellCompDirectiveNoFileComp
}

// fromProject lists values from the command's repository. Completion has no way to show an error.
func fromProject(command *cobra.Command, list func(*project.Project) []string) ([]string, cobra.ShellCompDirective) {
	dir, _ := command.Flags().GetString("repo")
	repository, err := project.Open(dir)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	defer repository.Close()
	return list(repository), cobra.ShellCompDirectiveNoFileComp
}

func findingIDs(command *cobra.Command, repository *project.Project) (ids []string) {
	patterns, _ := command.Flags().GetStringArray("findings")
	findings, _ := gate.ReadFindings(repository.Dir, patterns)
	for _, f := range findings {
		ids = append(ids, cobra.CompletionWithDesc(finding.Printable(f.ID), finding.Printable(f.Title)))
	}
	return ids
}

func completeSubject(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 || !command.Flags().Changed("findings") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return fromProject(command, func(repository *project.Project) []string { return findingIDs(command, repository) })
}

func completeIDs(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	return fromProject(command, func(repository *project.Project) []string {
		ids := findingIDs(command, repository)
		for _, id := range setup.ProofIDs(repository) {
			ids = append(ids, finding.Printable(id))
		}
		return ids
	})
}

func completeTests(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	file, _, named := strings.Cut(typed, "::")
	if !named {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return fromProject(command, func(repository *project.Project) (tests []string) {
		for _, name := range draft.Tests(place.Parse(file, []byte(repository.Text(repository.Relative(file))))) {
			tests = append(tests, file+"::"+finding.Printable(name))
		}
		return tests
	})
}
