// Package harness has the benchmarks' shared code: an isolated Ward instance, test repositories, timers and tables.
package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"wardcouncil.io/ward/internal/home"
)

// Harness runs programs in a temporary directory with an emptied environment. It records its first error and runs
// nothing after it, so a benchmark only has to check Err before it uses a measurement. It is safe for concurrent use.
type Harness struct {
	// Root is the temporary directory, and Ward is the path of the binary.
	Root, Ward string
	// Environment overrides the variables of every program. Set it before the first one runs.
	Environment []string

	mu  sync.Mutex
	err error
}

// Main runs benchmark on a new Harness and cleans up. It exits with code 1 on any error.
func Main(ward string, benchmark func(*Harness) error) {
	if err := runBenchmark(ward, benchmark); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(os.Args[0]), err)
		os.Exit(1)
	}
}

func runBenchmark(ward string, benchmark func(*Harness) error) (err error) {
	r := &Harness{}
	if r.Ward, err = filepath.Abs(ward); err != nil {
		return err
	}
	if r.Root, err = os.MkdirTemp("", "ward-bench-"); err != nil {
		return err
	}
	if err = benchmark(r); r.Err() != nil {
		err = r.Err()
	}
	if _, statErr := os.Stat(string(r.Home())); statErr == nil {
		err = errors.Join(err, r.newCommand(r.Root, r.Ward, "down").Run())
	}
	return errors.Join(err, os.RemoveAll(r.Root))
}

// Home returns Ward's state directory.
func (r *Harness) Home() home.Dir { return home.Dir(filepath.Join(r.Root, "ward")) }

// RecordError stores err unless an error is already stored.
func (r *Harness) RecordError(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		r.err = err
	}
}

// Err returns the first recorded error.
func (r *Harness) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// Run runs program in dir, and returns its output and the elapsed time.
func (r *Harness) Run(dir, input, program string, args ...string) (output string, elapsed time.Duration) {
	if r.Err() != nil {
		return "", 0
	}
	cmd := r.newCommand(dir, program, args...)
	cmd.Stdin = strings.NewReader(input)
	start := time.Now()
	rawOutput, err := cmd.CombinedOutput()
	if elapsed = time.Since(start); err != nil {
		r.RecordError(fmt.Errorf("%s %q: %w: %.2000s", program, args, err, rawOutput))
	}
	return strings.TrimSpace(string(rawOutput)), elapsed
}

// RunShell runs command with sh in dir, and returns its output and its exit code. A nonzero code is not an error.
func (r *Harness) RunShell(dir, command string) (output string, exitCode int) {
	if r.Err() != nil {
		return "", 0
	}
	cmd := r.newCommand(dir, "sh", "-c", command)
	rawOutput, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		r.RecordError(fmt.Errorf("sh -c %q: %w", command, err))
	}
	return strings.TrimSpace(string(rawOutput)), cmd.ProcessState.ExitCode()
}

// StartWard starts Ward, and returns how long it took to be ready.
func (r *Harness) StartWard() time.Duration {
	_, elapsed := r.Run(r.Root, "", r.Ward, "up", "-d")
	return elapsed
}

// StopWard stops Ward, and returns how long it took.
func (r *Harness) StopWard() time.Duration {
	_, elapsed := r.Run(r.Root, "", r.Ward, "down")
	return elapsed
}

// Apply applies manifests.
func (r *Harness) Apply(manifests string) { r.Run(r.Root, manifests, r.Ward, "apply", "-f", "-") }

// WaitUntil polls until done returns true. It records an error after three minutes.
func (r *Harness) WaitUntil(description string, done func() bool) {
	for start := time.Now(); r.Err() == nil && !done(); {
		if time.Since(start) > 3*time.Minute {
			r.RecordError(fmt.Errorf("timed out waiting for %s", description))
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (r *Harness) newCommand(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(r.Root, "home"), "WARD_HOME=" + string(r.Home())}
	cmd.Env = append(cmd.Env, r.Environment...)
	return cmd
}
