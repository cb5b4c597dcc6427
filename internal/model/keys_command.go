package model

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"
	"golang.org/x/sync/singleflight"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
)

const (
	// keyCommandTimeout leaves time to approve a password manager's prompt.
	keyCommandTimeout = time.Minute
	// keyCommandErrorTTL keeps a failing command from prompting the user at every review.
	keyCommandErrorTTL = 30 * time.Second
)

// KeyCommands runs the key commands that the owner has allowed, and caches each output until a server rejects it.
type KeyCommands struct {
	home    home.Dir
	timeout time.Duration
	now     func() time.Time

	running singleflight.Group
	// results maps a consent.Command's ID to its last *commandResult.
	results sync.Map
}

type commandResult struct {
	output   string
	err      error
	finished time.Time
}

// NewKeyCommands returns KeyCommands that read consent from wardHome.
func NewKeyCommands(wardHome home.Dir) *KeyCommands {
	return &KeyCommands{home: wardHome, timeout: keyCommandTimeout, now: time.Now}
}

// BuildKeyCommand returns the grant that argv, the command of a KeySource, needs.
func BuildKeyCommand(argv []string) consent.Command {
	return consent.Command{Program: argv[0], Args: argv[1:]}
}

func describeOutput(argv []string) string { return "the output of key command " + argv[0] }

// findResult returns the cached result of argv or nil, and an error if argv is not allowed.
func (c *KeyCommands) findResult(argv []string) (*commandResult, error) {
	grants, err := consent.Read(c.home)
	if err != nil {
		return nil, err
	}
	command := BuildKeyCommand(argv)
	if !grants.AllowsCommand(command) {
		return nil, fmt.Errorf("the key command is not allowed: run `ward allow command -- %s`", shellquote.Join(argv...))
	}
	value, _ := c.results.Load(command.ID())
	result, _ := value.(*commandResult)
	return result, nil
}

// check returns the consent error or the last error of argv, without running it.
func (c *KeyCommands) check(argv []string) error {
	result, err := c.findResult(argv)
	if result != nil {
		return result.err
	}
	return err
}

// getOutput runs argv unless its result is cached. Concurrent callers share one run.
func (c *KeyCommands) getOutput(ctx context.Context, argv []string) (string, error) {
	result, err := c.findResult(argv)
	if err != nil {
		return "", err
	}
	if result != nil && (result.err == nil || c.now().Sub(result.finished) < keyCommandErrorTTL) {
		return result.output, result.err
	}
	id := BuildKeyCommand(argv).ID()
	done := c.running.DoChan(id, func() (any, error) {
		output, err := c.run(context.WithoutCancel(ctx), argv)
		c.results.Store(id, &commandResult{output: output, err: err, finished: c.now()})
		return output, err
	})
	select {
	case shared := <-done:
		return shared.Val.(string), shared.Err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// invalidate drops the cached output of argv if isRejected is true of it. Another call may have refreshed it already.
func (c *KeyCommands) invalidate(argv []string, isRejected func(output string) bool) {
	if result, _ := c.findResult(argv); result != nil && isRejected(result.output) {
		c.results.CompareAndDelete(BuildKeyCommand(argv).ID(), result)
	}
}

func (c *KeyCommands) run(ctx context.Context, argv []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	program, programErr := expandHome(argv[0])
	userHome, homeErr := os.UserHomeDir()
	if err := errors.Join(programErr, homeErr); err != nil {
		return "", err
	}
	// Stderr is discarded: it may contain the secret, and errors are shown in status and stored in journals.
	var stdout limitedBuffer
	cmd := exec.CommandContext(ctx, program, argv[1:]...)
	// The working directory is fixed, so that a project cannot supply a relative program or its configuration.
	cmd.Dir, cmd.Stdout, cmd.WaitDelay = userHome, &stdout, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// ErrWaitDelay follows a successful command that left a helper running, as credential agents do.
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		if ctx.Err() != nil {
			return "", fmt.Errorf("key command %s timed out after %s", argv[0], c.timeout)
		}
		return "", fmt.Errorf("key command %s failed (%w): run it in a terminal to see its output", argv[0], err)
	}
	if stdout.overflowed {
		return "", fmt.Errorf("%s exceeds %d bytes", describeOutput(argv), maxKeyBytes)
	}
	// Output that is no key is an error of the command, so that it expires from the cache.
	output := trimKey(stdout.data.String())
	_, err := ParseKey(describeOutput(argv), output[len(authScheme.FindString(output)):])
	return output, err
}

// limitedBuffer keeps the first maxKeyBytes that are written to it.
type limitedBuffer struct {
	data       bytes.Buffer
	overflowed bool
}

func (b *limitedBuffer) Write(data []byte) (int, error) {
	count := min(len(data), maxKeyBytes-b.data.Len())
	b.data.Write(data[:count])
	b.overflowed = b.overflowed || count < len(data)
	return len(data), nil
}
