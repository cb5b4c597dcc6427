//go:build e2e

package e2e

import (
	"context"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// testTimeout is the limit for every wait. It is long because no test measures speed.
const testTimeout = 2 * time.Minute

// testEnv is an isolated environment for one test: a home directory, a project directory and environment variables.
type testEnv struct {
	t *testing.T
	// home is $HOME, and dir is the project that programs run in.
	home, wardHome, dshHome, dir string
	environ                      []string

	// model and ward are nil until the test starts them.
	model *modelServer
	ward  *process
}

// newTestEnv returns an empty testEnv and marks the test as parallel.
func newTestEnv(t *testing.T) *testEnv {
	t.Helper()
	t.Parallel()
	return newSerialTestEnv(t)
}

func newSerialTestEnv(t *testing.T) *testEnv {
	t.Helper()
	root, err := os.MkdirTemp(tempRoot, "")
	require.NoError(t, err)
	env := &testEnv{t: t}
	env.home, env.dir = filepath.Join(root, "home"), filepath.Join(root, "project")
	env.wardHome, env.dshHome = filepath.Join(root, "ward"), filepath.Join(root, "dsh")
	require.NoError(t, os.Mkdir(env.home, 0o700))
	require.NoError(t, os.Mkdir(env.dir, 0o700))
	env.environ = []string{
		"PATH=" + strings.Join(programDirs, ":") + ":/usr/bin:/bin",
		"HOME=" + env.home,
		"WARD_HOME=" + env.wardHome,
		"KUBECONFIG=" + filepath.Join(env.wardHome, "kubeconfig"),
		"DSH_HOME=" + env.dshHome,
		"DSH_TELEMETRY_DISABLED=1",
		"NODE_COMPILE_CACHE=" + filepath.Join(tempRoot, "node-cache"),
		"npm_config_update_notifier=false",
	}
	return env
}

// writeProjectFile writes content to name, which is relative to the project directory.
func (env *testEnv) writeProjectFile(name, content string) {
	env.t.Helper()
	path := filepath.Join(env.dir, name)
	require.NoError(env.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(env.t, os.WriteFile(path, []byte(content), 0o600))
}

// newCommand returns a command that runs in the project directory and is killed when ctx is done.
func (env *testEnv) newCommand(ctx context.Context, name string, args ...string) *exec.Cmd {
	env.t.Helper()
	cmd := exec.CommandContext(ctx, findProgram(env.t, name), args...) //nolint:gosec // the tests' own programs
	cmd.Dir, cmd.Env, cmd.WaitDelay = env.dir, env.environ, time.Second
	return cmd
}

// tryCommand runs a program with the given input, and returns its stdout and stderr together.
func (env *testEnv) tryCommand(input, name string, args ...string) (string, error) {
	env.t.Helper()
	ctx, cancel := context.WithTimeout(env.t.Context(), testTimeout)
	defer cancel()
	cmd := env.newCommand(ctx, name, args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// runCommand runs a program that must succeed, and returns its output.
func (env *testEnv) runCommand(name string, args ...string) string {
	env.t.Helper()
	output, err := env.tryCommand("", name, args...)
	require.NoError(env.t, err, "%s %q: %s", name, args, output)
	return output
}

// waitUntil polls check until it passes, and fails the test after testTimeout.
func (env *testEnv) waitUntil(check func(c *assert.CollectT)) {
	env.t.Helper()
	require.EventuallyWithT(env.t, check, testTimeout, 250*time.Millisecond)
}

// readAllFiles returns the concatenated content of all regular files at or below path.
func readAllFiles(t require.TestingT, path string) string {
	var all strings.Builder
	require.NoError(t, filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path) //nolint:gosec // the tests' own files
		all.Write(data)
		return err
	}))
	return all.String()
}

// process is a background process. It is killed when the test ends, and its output is logged if the test failed.
type process struct {
	t         *testing.T
	cmd       *exec.Cmd
	outputDir string
	exited    chan struct{}
}

func (env *testEnv) startProcess(name string, args ...string) *process {
	env.t.Helper()
	return env.startProcessWithInput(nil, name, args...)
}

func (env *testEnv) startProcessWithInput(input io.Reader, name string, args ...string) *process {
	env.t.Helper()
	dir, err := os.MkdirTemp(filepath.Dir(env.home), name)
	require.NoError(env.t, err)
	p := &process{t: env.t, cmd: env.newCommand(env.t.Context(), name, args...), outputDir: dir, exited: make(chan struct{})}
	create := func(stream string) *os.File {
		file, err := os.Create(filepath.Join(dir, stream)) //nolint:gosec // the tests' own files
		require.NoError(env.t, err)
		env.t.Cleanup(func() { _ = file.Close() })
		return file
	}
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = input, create("stdout"), create("stderr")
	require.NoError(env.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	env.t.Cleanup(func() {
		<-p.exited
		if env.t.Failed() {
			env.t.Logf("output of %s %q:\n%s", name, args, readAllFiles(env.t, dir))
		}
	})
	return p
}

func (p *process) readStdout() string { return readAllFiles(p.t, filepath.Join(p.outputDir, "stdout")) }

func (p *process) readStderr() string { return readAllFiles(p.t, filepath.Join(p.outputDir, "stderr")) }

func (p *process) sendSignal(signal syscall.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(signal))
}

// waitForExit returns the exit code, which is -1 after a signal.
func (p *process) waitForExit() int {
	p.t.Helper()
	receiveWithTimeout(p.t, p.exited, p.cmd.Path+" to exit")
	return p.cmd.ProcessState.ExitCode()
}

// kill sends SIGKILL and waits for the process to exit.
func (p *process) kill() {
	p.t.Helper()
	p.sendSignal(syscall.SIGKILL)
	p.waitForExit()
}

func receiveWithTimeout[T any](t *testing.T, from <-chan T, description string) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(testTimeout):
		t.Fatalf("timed out waiting for %s", description)
	}
	return value
}
