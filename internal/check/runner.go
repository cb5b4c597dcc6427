package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"wardcouncil.io/ward/internal/check/sandbox"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/policy"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/textutil"
)

const (
	defaultTimeout   = 5 * time.Minute
	lockPollInterval = 50 * time.Millisecond
	// maxCapturedBytes bounds the head and the tail of the output that is parsed.
	maxCapturedBytes = 2 << 20
)

// Runner runs checks in one workspace. It is safe for concurrent use if its Cache is.
type Runner struct {
	// Dir is the workspace's root, without symbolic links. Trees must be of this directory.
	Dir  string
	Home home.Dir
	// Env is the user's environment. A check gets it without WARD_* and the keys of model providers.
	Env []string
	// Masker defaults to the built-in rules. Without a Cache, no result is reused.
	Masker *redact.Masker
	Cache  Cache
	// Backend defaults to sandbox.Detect().
	Backend sandbox.Backend
}

var (
	// removedVariable matches Ward's settings, the keys of model providers, and what a shell or a git hook says about its own directory.
	removedVariable = regexp.MustCompile(`^(WARD_\w+|(ANTHROPIC|OPENAI|AZURE_OPENAI|CODEX|DEEPSEEK|GEMINI|OPENROUTER|QDRANT)_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_\w*TOKEN|` +
		`AWS_BEARER_TOKEN_BEDROCK|GIT_(DIR|WORK_TREE|INDEX_FILE)|OLDPWD)$`)
	secretVariable = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD|PASSWD)$`)
	warningLine    = regexp.MustCompile(`(?i)^.{0,20}\bwarn(ing)?\b`)
	// cargoTest matches the start of a command that would stop at the first failing test binary, and hide the failures of the others.
	cargoTest = regexp.MustCompile(`^\s*cargo test\b`)
)

// buildEnvironment returns a check's environment, and a function that masks its output.
func (r *Runner) buildEnvironment() (env sandbox.Environment, mask func(string) string) {
	variables := redact.New()
	for _, entry := range r.Env {
		name, value, _ := strings.Cut(entry, "=")
		if secretVariable.MatchString(name) && !filepath.IsAbs(value) {
			variables.AddSecret(value)
		}
		if !removedVariable.MatchString(name) {
			env = append(env, entry)
		}
	}
	mask = variables.MaskText
	if r.Masker != nil {
		mask = func(text string) string { return variables.MaskText(r.Masker.MaskText(text)) }
	}
	// Python trusts bytecode whose source has the same size and the same second of modification. A build daemon would run outside the sandbox.
	return env.With("PWD="+r.Dir, "PYTHONDONTWRITEBYTECODE=1", "NX_DAEMON=false", "GRADLE_OPTS="+env.Get("GRADLE_OPTS")+" -Dorg.gradle.daemon=false"), mask
}

// run runs check once: in the workspace if files is nil, and otherwise in a scratch copy. If ctx is done, the Result is meaningless.
func (r *Runner) run(ctx context.Context, check policy.Check, files *fileSet) Result {
	env, mask := r.buildEnvironment()
	result, err := r.execute(ctx, check, files, env, mask)
	if err != nil {
		result = newNotStartedResult(errors.New(mask(err.Error())))
	}
	result.IsScratch = files != nil
	return result
}

func (r *Runner) execute(ctx context.Context, check policy.Check, files *fileSet, env sandbox.Environment, mask func(string) string) (Result, error) {
	lock, err := lockWorkspace(ctx, r.Dir)
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = lock.Close() }()
	scratch, err := CreateScratch()
	if err != nil {
		return Result{}, err
	}
	defer scratch.Remove()

	var output boundedBuffer
	command := sandbox.Command{Script: check.Run, Dir: r.Dir, Env: env, Output: &output, KeepOpen: scratch.lifeline}
	if !strings.Contains(check.Run, "fail-fast") {
		command.Script = cargoTest.ReplaceAllString(check.Run, "$0 --no-fail-fast")
	}
	options := sandbox.Options{Backend: r.Backend, Workspace: r.Dir, HiddenPaths: r.listHiddenPaths(), Env: env, Exceptions: check.Sandbox, PrivateDir: scratch.Dir}
	if options.Backend == "" {
		options.Backend = sandbox.Detect()
	}
	command.Profile = sandbox.NewProfile(options)
	if command.Profile.Backend != sandbox.None && !check.Sandbox.Network { // Maven would retry its repositories at every run
		command.Env = env.With("MAVEN_ARGS=" + env.Get("MAVEN_ARGS") + " --offline")
	}
	var workspaceCopy *workspaceCopy
	if files != nil {
		if workspaceCopy, err = createWorkspaceCopy(ctx, files, scratch.Dir, &command); err != nil {
			return Result{}, err
		}
	}

	timeout := check.Timeout
	if timeout <= 0 {
		timeout = defaultTimeout
	}
	runCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	started := time.Now()
	exitCode, err := sandbox.Run(runCtx, command)
	duration, text := time.Since(started), output.String()
	denials := command.Profile.ListDenials(text)
	hasReadWorktree := workspaceCopy != nil && workspaceCopy.mentionsLiveFile(text)
	if workspaceCopy != nil {
		text = strings.ReplaceAll(text, command.Dir, r.Dir) // so that results are comparable
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return Result{Outcome: Unknown, Reason: message.ResultTimedOut.New(timeout), DurationMillis: duration.Milliseconds(), Output: shortenOutput(text, mask)}, nil
	} else if err != nil {
		return Result{}, err
	}
	result := parseResult(exitCode, text, duration, mask)
	if exitCode == 0 || len(result.FailedTests)+len(result.BuildErrors) > 0 { // the runner went on after its warnings
		denials = slices.DeleteFunc(denials, warningLine.MatchString)
	}
	switch result.DenialCount = len(denials); {
	case hasReadWorktree:
		result.Outcome, result.Reason = Unknown, message.ResultReadWorktree.New()
	case exitCode != 0 && len(denials) > 0:
		result.Outcome, result.Reason = Unknown, message.ResultConfined.New(quoteLine(mask(denials[0])))
	}
	return result, nil
}

// listHiddenPaths returns Ward's directory, and the socket, which may be elsewhere.
func (r *Runner) listHiddenPaths() []string {
	if r.Home == "" {
		return nil
	}
	return []string{string(r.Home), filepath.Dir(paths.ResolveSymlinks(r.Home.Socket()))}
}

// lockWorkspace waits until no other run, of any process, is in dir. Closing the result, or the end of the process, unlocks it.
func lockWorkspace(ctx context.Context, dir string) (*os.File, error) {
	directory, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	// Any other error means that the file system has no locks.
	for errors.Is(unix.Flock(int(directory.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		select {
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), directory.Close())
		case <-time.After(lockPollInterval):
		}
	}
	return directory, nil
}

// boundedBuffer keeps the head and the tail of what is written to it.
type boundedBuffer struct {
	head, tail   []byte
	droppedBytes int
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	headSize := min(len(data), maxCapturedBytes-len(b.head))
	b.head, b.tail = append(b.head, data[:headSize]...), append(b.tail, data[headSize:]...)
	if excess := len(b.tail) - maxCapturedBytes; excess > maxCapturedBytes {
		b.tail, b.droppedBytes = b.tail[:copy(b.tail, b.tail[excess:])], b.droppedBytes+excess
	}
	return len(data), nil
}

func (b *boundedBuffer) String() string {
	if b.droppedBytes == 0 {
		return string(b.head) + string(b.tail)
	}
	return string(b.head) + fmt.Sprintf(textutil.CutMarkerFormat, b.droppedBytes) + string(b.tail)
}
