package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"proofgate/internal/hooks/claude"
	"proofgate/internal/hooks/engine"
	"proofgate/internal/hooks/places"
)

func hookCommand() *cobra.Command {
	var agent string
	command := &cobra.Command{
		Use:   "hook --agent claude-code",
		Short: "Judge one Claude Code event, read from stdin",
		Long: "Claude Code runs this, once `proofgate hooks install` has set it up. An allowed call prints nothing.\n" +
			"A tool call that cannot be checked ends with exit code 2, which blocks it, unless PROOFGATE_FAILURE_MODE is allow.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if agent != claude.Agent {
				return fmt.Errorf("--agent must be %s, not %q\nHermes uses a plugin: proofgate hooks install --agent hermes", claude.Agent, agent)
			}
			ctx, cancel := context.WithTimeout(command.Context(), hookEvaluationTimeout())
			defer cancel()
			failOpen := strings.EqualFold(strings.TrimSpace(os.Getenv("PROOFGATE_FAILURE_MODE")), "allow")
			response := claude.Hook(ctx, engine.New(places.Find()), command.InOrStdin(), failOpen)
			fmt.Fprint(command.ErrOrStderr(), response.Stderr)
			if response.Stdout != "" {
				if _, err := io.WriteString(command.OutOrStdout(), response.Stdout); err != nil {
					return err
				}
			}
			return exitWith(response.ExitCode)
		},
	}
	command.Flags().StringVar(&agent, "agent", "", "the agent that sends the event: claude-code")
	return command
}

// hookEvaluationTimeout stays well under the timeout in the settings, past which Claude Code lets the tool run.
func hookEvaluationTimeout() time.Duration {
	milliseconds, err := strconv.Atoi(strings.TrimSpace(os.Getenv("PROOFGATE_EVALUATION_TIMEOUT_MS")))
	if err != nil {
		milliseconds = 12_000
	}
	return time.Duration(min(max(milliseconds, 100), 29_000)) * time.Millisecond
}
