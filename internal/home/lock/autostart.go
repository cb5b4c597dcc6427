package lock

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"wardcouncil.io/ward/internal/home"
)

const (
	// AutostartCommand is the subcommand of ward that Autostart runs. It exits once the daemon is ready or has failed.
	AutostartCommand = "autostart"

	// autostartLink is a symlink to ward-hook, through which DSH's shim requests a start. Autostart is on while it exists.
	autostartLink = "autostart"
	// optOutFile exists from `ward init --autostart=false` until autostart is enabled again.
	optOutFile = "no-autostart"
	// stoppedFile exists from `ward down` until the user starts Ward again.
	stoppedFile = "stopped"
	// startLockFile is locked during a start, and holds a startHistory. Its modification time is that of the last start.
	startLockFile = "start.lock"

	// At most maxAutostarts happen within autostartWindow, which prevents a crash loop.
	maxAutostarts   = 3
	autostartWindow = 10 * time.Minute

	lockPollInterval = 20 * time.Millisecond
)

// ErrAutostartOff reports that `ward init` has not enabled autostart, or that `ward down` has suspended it.
var ErrAutostartOff = errors.New("autostart is off")

// startHistory lists the recent autostarts.
type startHistory struct {
	Attempts []time.Time `json:"attempts,omitempty"`
}

// GetAutostartHook returns the path of ward-hook that EnableAutostart stored, or "" if autostart is disabled.
func GetAutostartHook(dir home.Dir) string {
	target, _ := os.Readlink(dir.Path(autostartLink)) // no link means disabled
	return target
}

// EnableAutostart lets hooks and shims start the daemon. hookProgram is the absolute path of ward-hook.
func EnableAutostart(dir home.Dir, hookProgram string) error {
	if err := errors.Join(dir.Create(), DisableAutostart(dir), ignoreNotExist(os.Remove(dir.Path(optOutFile)))); err != nil {
		return err
	}
	return os.Symlink(hookProgram, dir.Path(autostartLink))
}

// DisableAutostart reverts EnableAutostart.
func DisableAutostart(dir home.Dir) error { return ignoreNotExist(os.Remove(dir.Path(autostartLink))) }

// OptOutOfAutostart disables autostart and records that the user chose so, until EnableAutostart is called.
func OptOutOfAutostart(dir home.Dir) error {
	return errors.Join(dir.Create(), DisableAutostart(dir), os.WriteFile(dir.Path(optOutFile), nil, 0o600))
}

// HasOptedOutOfAutostart reports whether OptOutOfAutostart is in effect.
func HasOptedOutOfAutostart(dir home.Dir) bool {
	_, err := os.Lstat(dir.Path(optOutFile))
	return err == nil
}

// SuspendAutostart records that the user stopped the daemon. It does not create dir.
func SuspendAutostart(dir home.Dir) error {
	return ignoreNotExist(os.WriteFile(dir.Path(stoppedFile), nil, 0o600))
}

// ResumeAutostart reverts SuspendAutostart.
func ResumeAutostart(dir home.Dir) error { return ignoreNotExist(os.Remove(dir.Path(stoppedFile))) }

// IsAutostartActive reports whether autostart is enabled and not suspended.
func IsAutostartActive(dir home.Dir) bool {
	_, err := os.Lstat(dir.Path(stoppedFile))
	return errors.Is(err, fs.ErrNotExist) && GetAutostartHook(dir) != ""
}

func ignoreNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Autostart starts the daemon in the background, unless it is running or starting. It does not wait for readiness.
// The daemon gets the recorded Launch, and nothing of the caller's environment, directory, session or standard streams.
func Autostart(dir home.Dir, now time.Time) error {
	if !IsAutostartActive(dir) {
		return ErrAutostartOff
	}
	lock, err := tryStartLock(dir)
	if lock == nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if !IsAutostartActive(dir) { // `ward down` may have held the lock
		return ErrAutostartOff
	}
	if pid, err := FindDaemonPID(dir); pid != 0 || err != nil {
		return err
	}
	launch, err := ReadLaunch(dir)
	if err != nil {
		return err
	} else if launch.Program == "" {
		return fmt.Errorf("%s is missing; `ward init` writes it", GetLaunchPath(dir))
	}
	if err := recordAttempt(lock.Name(), now); err != nil {
		return err
	}
	log, err := dir.OpenLog()
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	starter := exec.Command(launch.Program, AutostartCommand)
	starter.Env = slices.Concat(FormatEnvironment(launch.Env), FormatEnvironment(launch.SavedEnv), []string{"WARD_HOME=" + string(dir)})
	// As standard input, the lock stays held until the starter exits, and the starter's own children do not inherit it.
	starter.Dir, starter.Stdin, starter.Stderr = "/", lock, log
	starter.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := starter.Start(); err != nil {
		return err
	}
	return starter.Process.Release()
}

// recordAttempt adds now to the startHistory at path, or fails if that would exceed maxAutostarts.
func recordAttempt(path string, now time.Time) error {
	var history startHistory
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, &history) // an empty or damaged file holds no attempts
	attempts := slices.DeleteFunc(history.Attempts, func(attempt time.Time) bool { return now.Sub(attempt).Abs() >= autostartWindow })
	if len(attempts) >= maxAutostarts {
		return fmt.Errorf("%d autostarts within %.0f minutes failed or crashed; see `ward logs`", len(attempts), autostartWindow.Minutes())
	}
	data, err := json.Marshal(startHistory{append(attempts, now)})
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// tryStartLock returns the locked startLockFile, or nil if another process holds the lock.
// It does not use flock.Flock, whose Unlock would also release the lock of a child that inherited the descriptor.
func tryStartLock(dir home.Dir) (*os.File, error) {
	file, err := os.OpenFile(dir.Path(startLockFile), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		return file, nil
	}
	_ = file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, err
}

// AcquireStartLock waits for a start in progress, resets the count of autostarts, and blocks new ones until release is called.
func AcquireStartLock(ctx context.Context, dir home.Dir) (release func(), err error) {
	if err := dir.Create(); err != nil {
		return nil, err
	}
	for {
		lock, err := tryStartLock(dir)
		if err != nil {
			return nil, err
		} else if lock != nil {
			_ = os.WriteFile(lock.Name(), nil, 0o600) // on failure, the recorded attempts expire after autostartWindow
			return func() { _ = lock.Close() }, nil
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("wait for the start that holds %s: %w", dir.Path(startLockFile), ctx.Err())
		case <-time.After(lockPollInterval):
		}
	}
}

// GetStartTime returns when the start in progress, or else the running daemon, began. It is zero if there is neither.
func GetStartTime(dir home.Dir) time.Time {
	path := dir.Path(startLockFile)
	if isHeld, _ := isLocked(path); !isHeld {
		path = dir.Path(pidFile)
		if isHeld, _ := isLocked(path); !isHeld {
			return time.Time{}
		}
	}
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// IsStarting reports whether a process holds the start lock.
func IsStarting(dir home.Dir) (bool, error) { return isLocked(dir.Path(startLockFile)) }
