// Package git runs git and reads repository metadata: the layout, the configuration, the index, HEAD and the remote.
package git

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// safeOptions disable pagers, hooks, fsmonitor and background maintenance, and make line-ending warnings non-fatal.
var safeOptions = []string{
	"--no-pager", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false",
	"-c", "core.safecrlf=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
}

// inheritedVariable matches the GIT_* variables that are passed to git. Others could select another repository or index.
var inheritedVariable = regexp.MustCompile(`^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|PARAMETERS|COUNT|KEY_\d+|VALUE_\d+)|EXEC_PATH|ATTR_NOSYSTEM)=`)

// Runner runs the git binary in Dir, with the additional environment variables in Env.
type Runner struct {
	Dir string
	Env []string
	// options precede the subcommand.
	options []string
}

// WithEnv returns a copy of r with additional environment variables.
func (r Runner) WithEnv(env ...string) Runner {
	r.Env = slices.Concat(r.Env, env)
	return r
}

// Command builds a git command that is killed when ctx is done.
func (r Runner) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(safeOptions, r.options, args)...)
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_") && !inheritedVariable.MatchString(variable)
	})
	cmd.Env = slices.Concat(inherited, r.Env, []string{
		"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1", "GIT_NO_LAZY_FETCH=1", "GIT_NO_REPLACE_OBJECTS=1",
	})
	cmd.Dir, cmd.WaitDelay = r.Dir, time.Second
	return cmd
}

// Run runs git with input on stdin and returns its stdout. The error includes its stderr.
func (r Runner) Run(ctx context.Context, input string, args ...string) (string, error) {
	cmd := r.Command(ctx, args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	output, err := cmd.Output()
	switch {
	case err == nil:
		return string(output), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("git %s: %w", args[0], ctx.Err())
	case stderr.Len() == 0:
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
}

// WithTemporaryIndex calls action with a Runner that uses a new index file, initialized from the FormatIndexInfo records in entries.
func (r Runner) WithTemporaryIndex(ctx context.Context, entries string, action func(runner Runner, indexPath string) error) error {
	dir, err := os.MkdirTemp("", "ward-index-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	indexPath := dir + "/index"
	r = r.WithEnv("GIT_INDEX_FILE=" + indexPath)
	r.options = []string{"-c", "core.sparseCheckout=false", "-c", "index.sparse=false"}
	if entries != "" {
		if _, err := r.Run(ctx, entries, "update-index", "-z", "--index-info"); err != nil {
			return err
		}
	}
	return action(r, indexPath)
}

// FormatIndexInfo formats one input record of `git update-index -z --index-info`.
func FormatIndexInfo(mode filemode.FileMode, id, path string) string {
	return fmt.Sprintf("%o %s\t%s\x00", uint32(mode), id, path)
}

// SplitRecords splits output into its non-empty NUL-terminated records.
func SplitRecords(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}
