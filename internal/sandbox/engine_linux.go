package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"proofgate/internal/sandbox/wire"
)

const (
	podman, docker = "podman", "docker"
	// enginePatience bounds one request to an engine on a busy host.
	enginePatience = 2 * time.Minute
)

// engine is one way to call Podman or Docker.
type engine struct {
	name string
	// runtime is "" for the engine's own choice.
	runtime string
	// A rootless engine refuses the limits whose controllers it was not given.
	withoutCPUs, withoutCgroups bool
}

// variations lists the ways to try, those that enforce most first.
func (e engine) variations() (all []engine) {
	runtimes := []string{""}
	// crun, which Podman prefers, refuses a host that mounts both versions of cgroups.
	if _, err := exec.LookPath("runc"); err == nil && e.name == podman {
		runtimes = append(runtimes, "runc")
	}
	for _, limits := range []engine{{}, {withoutCPUs: true}, {withoutCPUs: true, withoutCgroups: true}} {
		for _, runtime := range runtimes {
			limits.name, limits.runtime = e.name, runtime
			all = append(all, limits)
		}
	}
	return all
}

// command has a session of its own, so that Ctrl-C does not stop it half-way through making a container.
func (e engine) command(ctx context.Context, arguments ...string) *exec.Cmd {
	if e.runtime != "" {
		arguments = append([]string{"--runtime", e.runtime}, arguments...)
	}
	command := exec.CommandContext(ctx, e.name, arguments...)
	command.Dir, command.SysProcAttr, command.WaitDelay = "/", &syscall.SysProcAttr{Setsid: true}, time.Second
	return command
}

func (e engine) output(ctx context.Context, arguments ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, enginePatience)
	defer cancel()
	command := e.command(ctx, arguments...)
	var complaint bytes.Buffer
	command.Stderr = &complaint
	output, err := command.Output()
	if err != nil {
		return nil, e.failure(complaint.String(), err)
	}
	return output, nil
}

// failure quotes the engine's error, without its warnings and its pointer to the help.
func (e engine) failure(complaint string, cause error) error {
	lines := slices.DeleteFunc(strings.Split(complaint, "\n"), func(line string) bool {
		return line == "" || strings.Contains(line, "--help") || strings.Contains(line, "level=warning") || strings.HasPrefix(line, "WARNING")
	})
	if len(lines) == 0 {
		return fmt.Errorf("%s: %w", e.name, cause)
	}
	return fmt.Errorf("%s: %s", e.name, strings.TrimPrefix(lines[len(lines)-1], "Error: "))
}

// image is what an engine says of one that it has.
type image struct {
	ID     string
	Config struct {
		Env     []string
		Volumes map[string]struct{}
	}
}

func (e engine) inspect(ctx context.Context, name string) (image, error) {
	var found []image
	output, err := e.output(ctx, "image", "inspect", "--", name)
	if err != nil {
		return image{}, err
	}
	if err := json.Unmarshal(output, &found); err != nil || len(found) != 1 || found[0].ID == "" {
		return image{}, fmt.Errorf("%s: its description of %s cannot be read", e.name, name)
	}
	return found[0], nil
}

// runFlags confine a container. Its init uses the capabilities to give the workload its files and addresses, and then drops them.
func (e engine) runFlags(limits Limits) []string {
	flags := []string{
		"run", "--rm", "--interactive", "--pull=never", "--log-driver=none", "--no-healthcheck", "--init=false", "--sig-proxy=false",
		"--read-only", "--security-opt=no-new-privileges", "--ipc=private", "--user=0:0", "--workdir=/",
		"--cap-drop=ALL", "--cap-add=CHOWN", "--cap-add=DAC_OVERRIDE", "--cap-add=SETUID", "--cap-add=SETGID", "--cap-add=SETPCAP",
		"--cap-add=NET_ADMIN",
	}
	if e.name == podman {
		// Podman looks for its detach keys even in a stream that is no terminal's.
		flags = append(flags, "--detach-keys=", "--pid=private", "--uts=private", "--read-only-tmpfs=false", "--image-volume=ignore", "--systemd=false", "--http-proxy=false")
	}
	// An engine's defaults may be above what this host lets it set. Podman lowers its own to pid_max.
	for name, resource := range map[string]int{"nofile": unix.RLIMIT_NOFILE, "nproc": unix.RLIMIT_NPROC} {
		var own unix.Rlimit
		if unix.Getrlimit(resource, &own) == nil {
			flags = append(flags, fmt.Sprintf("--ulimit=%s=%d:%[2]d", name, min(own.Max, 1<<15)))
		}
	}
	if !e.withoutCgroups {
		memory := strconv.Itoa(max(limits.MemoryMB, 16)) + "m"
		flags = append(flags, "--cgroupns=private", "--memory="+memory, "--memory-swap="+memory, "--pids-limit="+strconv.Itoa(limits.PIDs+wire.InitThreads))
	}
	if !e.withoutCPUs {
		flags = append(flags, fmt.Sprintf("--cpus=%.2f", min(max(limits.CPUs, 0.01), float64(runtime.NumCPU()))))
	}
	return flags
}

func (e engine) tmpfs(dir string, bytes int64) string {
	flag := fmt.Sprintf("--tmpfs=%s:rw,exec,nosuid,nodev,mode=755,size=%d", dir, bytes)
	if e.name == podman {
		return flag + ",notmpcopyup" // What the image has at the checkout's path is another revision's.
	}
	return flag
}

// networkOf is the flag that joins a container's network. Podman would not remove a container that
// another depends on, so it is given the namespace alone.
func (e engine) networkOf(ctx context.Context, name string) (string, error) {
	if e.name == docker {
		return "--network=container:" + name, nil
	}
	pid, err := e.output(ctx, "container", "inspect", "--format={{.State.Pid}}", name)
	return "--network=ns:/proc/" + strings.TrimSpace(string(pid)) + "/ns/net", err
}

// removeLabelled returns once no container with the label is left.
func (e engine) removeLabelled(label string) error {
	var failure error
	for deadline := time.Now().Add(initPatience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		listed, err := e.output(context.Background(), "ps", "--all", "--quiet", "--filter=label="+label)
		ids := strings.Fields(string(listed))
		if len(ids) == 0 {
			return err
		}
		// Both fail for a container that is on its way out. Podman's rm alone would wait for it to stop.
		_, _ = e.output(context.Background(), append([]string{"kill"}, ids...)...)
		_, failure = e.output(context.Background(), append([]string{"rm", "--force"}, ids...)...)
	}
	return fmt.Errorf("containers with the label %s are left: %w", label, cmp.Or(failure, errors.New(e.name+" still lists them")))
}
