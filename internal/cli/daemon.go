package cli

import (
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"proofgate/internal/finding"
	"proofgate/internal/hooks/daemon"
	"proofgate/internal/hooks/engine"
	"proofgate/internal/hooks/ledger"
	"proofgate/internal/hooks/places"
)

func daemonCommand() *cobra.Command {
	var socket string
	command := &cobra.Command{
		Use:   "daemon",
		Short: "Judge coding agents' tool calls, on a Unix socket",
		Long: "Serves the policies on a socket that only this user can use, until it is interrupted.\n" +
			"The Hermes plugin starts it when needed; Claude Code's hook does without it.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			where := places.Find()
			if socket != "" {
				var err error
				if where.Socket, err = filepath.Abs(socket); err != nil {
					return err
				}
			}
			listener, err := daemon.Listen(where.Socket)
			if err != nil {
				return err
			}
			// Whoever was reading the log may go away, and the daemon must not go with them.
			signal.Ignore(syscall.SIGPIPE)
			debug.SetGCPercent(400) // the heap is tiny, and each collection delays a verdict
			logger := log.New(command.ErrOrStderr(), "proofgate: ", log.LstdFlags|log.LUTC|log.Lmsgprefix)
			logger.Printf("listening at %s, as process %d", finding.Printable(where.Socket), os.Getpid())
			daemon.NewServer(engine.New(where), &ledger.Ledger{Dir: where.State}, logger).Serve(command.Context(), listener)
			return nil
		},
	}
	command.Flags().StringVar(&socket, "socket", "", "listen at `PATH` (default: proofgate/daemon.sock under XDG_RUNTIME_DIR, else the cache directory)")
	return command
}
