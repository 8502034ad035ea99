package attempt

import (
	"context"
	"time"

	"proofgate/internal/oracle"
	"proofgate/internal/sandbox"
	"proofgate/internal/witness"
)

const cpuPollInterval = 15 * time.Millisecond

func cpuObserver() observer {
	return observer{
		watch: func(_ Scene, w *witness.Watch) { w.Timed = true },
		begin: func(_ context.Context, scene Scene) (lookout, error) {
			return lookout{end: func(_ context.Context, s *sight) error {
				if s.CPU, s.BenignCPU = max(0, s.cpu-scene.job.WitnessCPU), scene.BenignCPU; scene.job.Benign {
					s.BenignCPU = max(s.cpu, time.Millisecond)
				}
				return nil
			}}, nil
		},
	}
}

// cpuLimit is the time after which the oracle has its answer, or 0.
func (s Scene) cpuLimit() time.Duration {
	if spec := s.reproducer.Oracle; spec.Mechanism() == oracle.ByCPU && s.BenignCPU > 0 {
		return oracle.CPUThreshold(spec, s.BenignCPU) + s.job.WitnessCPU
	}
	return 0
}

// stopAt waits for a process, and kills it once the target has used enough CPU time to decide.
func stopAt(process sandbox.Process, used func() time.Duration, limit time.Duration) time.Duration {
	ended := make(chan struct{})
	go func() {
		_, _ = process.Wait() // The caller waits again for the result.
		close(ended)
	}()
	ticker := time.NewTicker(cpuPollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ended:
			return 0
		case <-ticker.C:
			if cpu := used(); cpu >= limit {
				process.Kill()
				return cpu
			}
		}
	}
}
