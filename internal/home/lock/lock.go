// Package lock allows one daemon for each home, finds it, and starts it on demand.
//
// It trusts file locks, which the kernel drops with their process, and never a recorded process id alone.
package lock

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/gofrs/flock"

	"wardcouncil.io/ward/internal/home"
)

const (
	lockFile = "ward.lock"
	// pidFile is locked only after it is written, so a locked one is never stale.
	// FindDaemonPID probes it and not lockFile, so that a probe cannot make a start fail.
	pidFile = "ward.pid"
)

// ErrRunning reports that another daemon holds the home's lock.
var ErrRunning = errors.New("another Ward is already running")

// AcquireLock creates dir and registers this process as its daemon, until release is called.
func AcquireLock(dir home.Dir) (release func(), err error) {
	if err := dir.Create(); err != nil {
		return nil, err
	}
	lock, pidLock := flock.New(dir.Path(lockFile)), flock.New(dir.Path(pidFile))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%w in %s: use `ward restart`, or stop it with `ward down`", ErrRunning, dir)
	}
	release = func() { _, _ = lock.Unlock(), pidLock.Unlock() }

	err = os.WriteFile(pidLock.Path(), []byte(strconv.Itoa(os.Getpid())), 0o600)
	if err == nil {
		err = pidLock.Lock()
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// FindDaemonPID returns the process id of the home's Ward, or 0 if none runs.
func FindDaemonPID(dir home.Dir) (int, error) {
	path := dir.Path(pidFile)
	if isHeld, err := isLocked(path); !isHeld {
		return 0, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	pid, err := strconv.Atoi(string(text))
	if err != nil || pid <= 0 {
		return 0, fmt.Errorf("%s is locked but holds no process id", path)
	}
	return pid, nil
}

// isLocked reports whether a process holds an exclusive lock on path.
func isLocked(path string) (bool, error) {
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	isFree, err := probe.TryRLock()
	if err != nil || isFree {
		return false, errors.Join(ignoreNotExist(err), probe.Unlock())
	}
	return true, nil
}
