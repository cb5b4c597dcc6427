package agentcli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"wardcouncil.io/ward/internal/model/chat"
)

const (
	// maxOutputBytes limits stdout. Codex echoes the request there, and both programs wrap each token in an event.
	maxOutputBytes = 64 << 20
	maxStderrBytes = 4 << 10
	// terminationTimeout is the time between SIGTERM and SIGKILL, in which a program removes its socket and lock files.
	terminationTimeout = 2 * time.Second
)

// sessionVariable matches the environment variables that an agent sets for its hooks and commands, which the daemon may
// have inherited. It is a deny list because dropping an unknown variable could change the endpoint or the account.
var sessionVariable = regexp.MustCompile(`^(CLAUDECODE|AI_AGENT|OLDPWD` +
	`|CLAUDE_(PID|EFFORT|PROJECT_DIR|ENV_FILE|JOB_DIR|(PLUGIN|BG|AGENT_SDK)_\w+)` +
	`|CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|RETRY_WATCHDOG|(CHILD|SESSION|MESSAGING|STARTER|RESUME|BRIDGE)_\w+)` +
	`|CODEX_(THREAD_ID|SESSION_ID|TOOL_CALL_ID|CI|VERSION|SANDBOX\w*|INTERNAL_ORIGINATOR_OVERRIDE))=`)

// usageError matches how the two programs reject a command line.
var usageError = regexp.MustCompile(`(?i)unknown (option|command|feature)|unexpected argument|unrecognized subcommand|argument '.*' is invalid`)

// command describes one run of a program.
type command struct {
	program string
	// args may name files as ../NAME: they are written to the parent of the working directory, which stays empty.
	args  []string
	files map[string][]byte
	env   map[string]string
	// directoryKey selects the path of the temporary directory. See createTempDirectory.
	directoryKey string
}

// process is a running program that exchanges JSON lines on stdin and stdout. The caller must call stop.
type process struct {
	stdin  io.WriteCloser
	stdout *bufio.Reader
	unread *io.LimitedReader
	stderr tailBuffer
	// stop terminates the process group, removes the temporary directory and returns the result of Wait.
	stop func() error
}

func startProcess(ctx context.Context, spec command) (_ *process, err error) {
	path, err := exec.LookPath(spec.program)
	if err != nil {
		return nil, &chat.Error{Kind: chat.NotConfigured, Message: fmt.Sprintf("not on Ward's PATH: install %s, then run `ward restart` from a shell that finds it", spec.program)}
	}
	directory, err := createTempDirectory(spec.directoryKey)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		if err != nil {
			cancel()
			_ = os.RemoveAll(directory)
		}
	}()
	for name, content := range spec.files {
		if err := os.WriteFile(filepath.Join(directory, name), content, 0o600); err != nil {
			return nil, err
		}
	}

	p := &process{}
	cmd := exec.CommandContext(ctx, path, spec.args...)
	cmd.Dir = filepath.Join(directory, "empty")
	if err := os.Mkdir(cmd.Dir, 0o700); err != nil {
		return nil, err
	}
	cmd.Env = slices.DeleteFunc(cmd.Environ(), sessionVariable.MatchString)
	for name, value := range spec.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	// A new session is also a new process group, and has no terminal on which a credential helper could prompt.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = terminationTimeout
	stdout, stdoutWriter := io.Pipe()
	cmd.Stdout, cmd.Stderr = stdoutWriter, &p.stderr
	if p.stdin, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p.unread = &io.LimitedReader{R: stdout, N: maxOutputBytes}
	p.stdout = bufio.NewReader(p.unread)

	wait := sync.OnceValue(func() error {
		err := cmd.Wait()
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = stdoutWriter.Close()
		_ = os.RemoveAll(directory)
		return err
	})
	go func() { _ = wait() }()
	context.AfterFunc(ctx, func() {
		_ = p.stdin.Close()
		_, _ = io.Copy(io.Discard, stdout)
	})
	p.stop = func() error {
		cancel()
		return wait()
	}
	return p, nil
}

// send writes one JSON line. It ignores a write error: the process has exited then, and receive reports why.
func (p *process) send(message object) { _ = json.NewEncoder(p.stdin).Encode(message) }

// receive returns the next line of stdout that is a JSON object.
func (p *process) receive() ([]byte, error) {
	for {
		line, err := p.stdout.ReadBytes('\n')
		if err != nil {
			break
		}
		// A wrapper script or version manager may print other lines.
		if bytes.HasPrefix(line, []byte("{")) && json.Valid(line) {
			return line, nil
		}
	}
	exitError := p.stop()
	stderr := strings.TrimSpace(string(p.stderr))
	switch {
	case p.unread.N == 0:
		return nil, fmt.Errorf("output exceeded the limit of %d bytes", maxOutputBytes)
	case usageError.MatchString(stderr):
		return nil, newUnsupportedVersionError(stderr[usageError.FindStringIndex(stderr)[0]:])
	default:
		return nil, fmt.Errorf("exited without a reply (%w): %s", cmp.Or(exitError, errors.New("exit status 0")), stderr[max(len(stderr)-maxMessageRunes*3/4, 0):])
	}
}

func newUnsupportedVersionError(detail string) *chat.Error {
	return &chat.Error{Kind: chat.NotConfigured, Message: "the installed version cannot be confined: upgrade the program, or Ward if the program is current: " + detail}
}

var directorySeed = maphash.MakeSeed()

// createTempDirectory creates a private directory. Sequential calls with the same key get the same path, which other
// users cannot derive: Claude Code puts its working directory into the prompt, where a new path defeats the cache.
func createTempDirectory(key string) (string, error) {
	for index := 0; ; index++ {
		path, err := filepath.Abs(filepath.Join(os.TempDir(), fmt.Sprintf("ward-call-%x-%d", maphash.String(directorySeed, key), index)))
		if err == nil {
			err = os.Mkdir(path, 0o700)
		}
		if !errors.Is(err, fs.ErrExist) {
			return path, err
		}
	}
}

// tailBuffer retains the last maxStderrBytes that were written to it.
type tailBuffer []byte

func (b *tailBuffer) Write(data []byte) (int, error) {
	*b = append(*b, data...)
	*b = (*b)[max(len(*b)-maxStderrBytes, 0):]
	return len(data), nil
}
