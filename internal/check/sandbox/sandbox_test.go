package sandbox

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/paths"
)

// dialVariable makes the test binary connect to "NETWORK ADDRESS" and print the reply. With the address "self", it serves too.
const dialVariable = "SANDBOX_TEST_DIAL"

func TestMain(m *testing.M) {
	network, address, isDialer := strings.Cut(os.Getenv(dialVariable), " ")
	if !isDialer {
		os.Exit(m.Run())
	}
	if address == "self" {
		listener, _ := net.Listen(network, "127.0.0.1:0")
		go serveGreeting(listener)
		address = listener.Addr().String()
	}
	connection, err := net.Dial(network, address)
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	_, _ = io.Copy(os.Stdout, connection)
}

func serveGreeting(listener net.Listener) {
	for {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		_, _ = io.WriteString(connection, "hello")
		_ = connection.Close()
	}
}

// listWorkingBackends returns the backends that confine on this system.
func listWorkingBackends() []Backend {
	return slices.DeleteFunc(slices.Clone(candidateBackends), func(backend Backend) bool { return !probe(Profile{Backend: backend}) })
}

type fixture struct {
	t       *testing.T
	home    string
	options Options
}

func newFixture(t *testing.T, backend Backend) *fixture {
	root, err := os.MkdirTemp("/tmp", "sandbox") // short enough for a socket's path
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	root = paths.ResolveSymlinks(root)
	f := &fixture{t: t, home: root + "/home"}
	f.options = Options{
		Backend: backend, Workspace: f.home + "/project", HiddenPaths: []string{f.home + "/state"}, PrivateDir: t.TempDir(),
		Env: []string{"HOME=" + f.home, "PATH=" + os.Getenv("PATH")},
	}
	for _, name := range []string{"project/.git/config", "project/.ward/policy.yaml", "state/key", ".ssh/id", ".aws/credentials", ".netrc", ".bashrc", ".cache/pip/index", "data/file"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(f.home, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(f.home, name), []byte("content"), 0o600))
	}
	return f
}

func (f *fixture) runScript(ctx context.Context, script string) (exitCode int, output string, err error) {
	var text strings.Builder
	exitCode, err = Run(ctx, Command{Script: script, Dir: f.options.Workspace, Env: f.options.Env, Profile: NewProfile(f.options), Output: &text})
	return exitCode, text.String(), err
}

func (f *fixture) assertAllowed(scripts ...string) {
	f.t.Helper()
	exitCode, output, err := f.runScript(f.t.Context(), "set -ex\n"+strings.Join(scripts, "\n"))
	require.NoError(f.t, err)
	assert.Zero(f.t, exitCode, output)
}

func (f *fixture) assertDenied(scripts ...string) {
	f.t.Helper()
	for _, script := range scripts {
		exitCode, output, err := f.runScript(f.t.Context(), script)
		require.NoError(f.t, err)
		assert.NotZero(f.t, exitCode, script)
		assert.NotEmpty(f.t, NewProfile(f.options).ListDenials(output), "%s: %s", script, output)
	}
}

func buildDialScript(network, address string) string {
	return fmt.Sprintf("%s='%s %s' '%s'", dialVariable, network, address, os.Args[0])
}

func listen(t *testing.T, network, address string) string {
	listener, err := net.Listen(network, address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go serveGreeting(listener)
	return listener.Addr().String()
}

func TestRunConfinesFiles(t *testing.T) {
	assert.Equal(t, append(listWorkingBackends(), None)[0], Detect())
	for _, backend := range listWorkingBackends() {
		t.Run(string(backend), func(t *testing.T) {
			f := newFixture(t, backend)
			f.assertAllowed("mkdir -p target/a", "echo x > out", "mv out target/a/", "cat .git/config ~/.bashrc", "echo x > ~/.cache/pip/new",
				`rm "$(mktemp)"`, "echo x > /dev/null", "echo x > /dev/stderr")
			f.assertDenied("echo x > ~/.bashrc", "touch ~/.cache/new", "cat ~/.ssh/id", "cat ~/.netrc", "cat ~/state/key", "rm -f ~/data/file")
			if backend != Landlock {
				f.assertDenied("echo x > .git/config", "touch .git/new", "echo x > .ward/policy.yaml")
			}

			f.options.Exceptions = v1alpha1.CheckSandbox{ReadablePaths: []string{"~/.aws", "~/state/key", "."}, WritablePaths: []string{"../data"}}
			f.assertAllowed("cat ~/.aws/credentials", "touch ~/data/new new")
			f.assertDenied("touch ~/.aws/new", "cat ~/state/key", "cat ~/.ssh/id")

			f.options.Exceptions = v1alpha1.CheckSandbox{Disabled: true}
			f.assertAllowed("cat ~/.ssh/id")
		})
	}
}

func TestNewProfileDoesNotFollowLinksOutOfWorkspace(t *testing.T) {
	f := newFixture(t, Namespaces)
	require.NoError(t, os.RemoveAll(f.options.Workspace+"/.ward"))
	require.NoError(t, os.Symlink(f.home+"/.ssh/id", f.options.Workspace+"/.ward"))
	require.NoError(t, os.Symlink(f.home, f.options.Workspace+"/build"))
	f.options.Exceptions.WritablePaths = []string{"build"}
	profile := NewProfile(f.options)
	assert.Equal(t, Hidden, profile.findAccess(f.home+"/.ssh/id"))
	assert.Equal(t, ReadOnly, profile.findAccess(f.home+"/.bashrc"))
}

func TestRunReachesWorkspaceInsideHiddenDirectory(t *testing.T) {
	for _, backend := range listWorkingBackends() {
		f := newFixture(t, backend)
		f.options.Workspace = f.home + "/.aws/worktrees/a"
		require.NoError(t, os.MkdirAll(f.options.Workspace, 0o700))
		f.assertAllowed("echo x > file", "cat file")
		f.assertDenied("cat ~/.aws/credentials")
	}
}

func TestRunReachesLoopbackButNotHiddenSockets(t *testing.T) {
	for _, backend := range listWorkingBackends() {
		t.Run(string(backend), func(t *testing.T) {
			f := newFixture(t, backend)
			f.assertAllowed(buildDialScript("tcp", "self")+" | grep hello", buildDialScript("tcp", listen(t, "tcp", "127.0.0.1:0"))+" | grep hello",
				buildDialScript("unix", listen(t, "unix", f.home+"/data/db.sock"))+" | grep hello")
			if !strings.Contains(strings.Join(backend.Describe(), " "), "CAN connect to local sockets") {
				f.assertDenied(buildDialScript("unix", listen(t, "unix", f.home+"/state/ward.sock")))
			}
			if backend == Namespaces {
				f.assertAllowed(`test "$(grep -c . /proc/net/route)" -le 1`, "test $PPID = 1", "! umount ~/.ssh", "! cat /proc/1/environ")
			}
		})
	}
}

// TestRunKillsDescendants detects a surviving process by the FIFO that it holds open.
func TestRunKillsDescendants(t *testing.T) {
	for _, backend := range append(listWorkingBackends(), None) {
		for _, isCancelled := range []bool{false, true} {
			f := newFixture(t, backend)
			fifo := f.options.Workspace + "/fifo"
			require.NoError(t, syscall.Mkfifo(fifo, 0o600))
			script := "exec 7>fifo; (trap '' TERM; sleep 600) & (command -v setsid && setsid sleep 600) & sleep 0.1; echo started; echo >&7"
			ctx, cancel := context.WithCancel(t.Context())
			if isCancelled {
				script += "; sleep 600"
			}
			isClosed := make(chan error)
			go func() {
				file, err := os.Open(fifo)
				if _, _ = file.Read(make([]byte, 1)); isCancelled {
					cancel()
				}
				_, _ = io.ReadAll(file) // ends when no process has the FIFO open
				isClosed <- err
			}()
			_, output, err := f.runScript(ctx, script)
			assert.Contains(t, output, "started")
			assert.Equal(t, isCancelled, err != nil, err)
			select {
			case err := <-isClosed:
				require.NoError(t, err)
			case <-time.After(time.Minute):
				t.Fatalf("a process survived with backend %s", backend)
			}
			cancel()
		}
	}
}

func TestRunReportsExitCodeAndSetupError(t *testing.T) {
	f := newFixture(t, Detect())
	for script, expected := range map[string]int{"exit 3": 3, "kill -9 $$": 137} {
		exitCode, _, err := f.runScript(t.Context(), script)
		require.NoError(t, err)
		assert.Equal(t, expected, exitCode)
	}
	f.options.Workspace += "/missing"
	_, _, err := f.runScript(t.Context(), "true")
	assert.ErrorContains(t, err, "missing")
}

func TestListDenialsIgnoresOtherErrors(t *testing.T) {
	for _, backend := range []Backend{Namespaces, Landlock, Seatbelt} {
		f := newFixture(t, backend)
		profile := NewProfile(f.options)
		assert.Empty(t, profile.ListDenials("expected permission denied, got nil\nopen "+f.options.Workspace+"/a: permission denied\nconnect: connection refused\nGET https://shop.example/a: permission denied"))
		assert.Len(t, profile.ListDenials("dial tcp: lookup registry.example: no such host"), 1)
		profile.Network = true
		assert.Empty(t, profile.ListDenials("dial tcp: lookup registry.example: no such host"))
	}
}

func TestBuildSeatbeltArgumentsOrdersRulesAndPassesPathsAsParameters(t *testing.T) {
	arguments := Profile{Rules: []Rule{{Path: `/a"b/.git`}, {Path: `/a"b`, Access: Writable}, {Path: "/key", Access: Hidden}}}.buildSeatbeltArguments()
	assert.Equal(t, []string{"-D", `PATH_0=/a"b`, "-D", `PATH_1=/a"b/.git`, "-D", "PATH_2=/key", "-p"}, arguments[:7])
	assert.Regexp(t, `(?s)allow file-write\* \(subpath \(param "PATH_0".*deny file-write\* \(subpath \(param "PATH_1".*deny file-read-data \(subpath \(param "PATH_2"`, arguments[7])
}
