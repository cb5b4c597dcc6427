package check

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"wardcouncil.io/ward/internal/paths"
)

const scratchPrefix = "ward-scratch-"

// cleanupScript deletes $1 at the end of its input. It retries because a child of a killed Ward may still be writing there.
const cleanupScript = `trap '' HUP INT TERM; read -r _; for _ in 1 2 3; do rm -rf -- "$1" && exit; chmod -R u+rwX -- "$1"; sleep 1; done`

// Scratch is a temporary directory that is deleted even if this process is killed.
type Scratch struct {
	Dir string
	// cleanup deletes Dir once every copy of lifeline is closed. It holds a lock on Dir, which marks it as in use.
	cleanup  *exec.Cmd
	lifeline *os.File
}

// CreateScratch creates an empty Scratch. The caller must call Remove.
func CreateScratch() (*Scratch, error) {
	RemoveStaleScratch()
	lock, err := createLockedDirectory()
	if err != nil {
		return nil, fmt.Errorf("create a scratch directory: %w", err)
	}
	defer func() { _ = lock.Close() }()
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	cleanup := exec.Command("/bin/sh", "-c", cleanupScript, "ward-cleanup", lock.Name())
	cleanup.Dir, cleanup.Env, cleanup.Stdin, cleanup.ExtraFiles = "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}, reader, []*os.File{lock}
	cleanup.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cleanup.Start(); err != nil {
		return nil, errors.Join(err, writer.Close(), os.Remove(lock.Name()))
	}
	return &Scratch{Dir: lock.Name(), cleanup: cleanup, lifeline: writer}, nil
}

func createLockedDirectory() (*os.File, error) {
	for {
		dir, err := os.MkdirTemp(paths.ResolveSymlinks(os.TempDir()), scratchPrefix)
		if err != nil {
			return nil, err
		}
		lock, err := os.Open(dir)
		if err == nil {
			_ = unix.Flock(int(lock.Fd()), unix.LOCK_EX) // without locks, RemoveStaleScratch deletes nothing
			if paths.Exists(dir) {
				return lock, nil
			}
			_ = lock.Close()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		// Another process deleted it as stale before it was locked.
	}
}

// Remove deletes the directory.
func (s *Scratch) Remove() {
	removeTree(s.Dir)
	_ = s.lifeline.Close()
	_ = s.cleanup.Wait() // RemoveStaleScratch retries what is left
}

// RemoveStaleScratch deletes the user's scratch directories that no process uses, as after a power loss.
func RemoveStaleScratch() {
	dirs, _ := filepath.Glob(filepath.Join(os.TempDir(), scratchPrefix+"*"))
	for _, dir := range dirs {
		lock, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
		if err != nil {
			continue
		}
		var stat unix.Stat_t
		if fd := int(lock.Fd()); unix.Fstat(fd, &stat) == nil && int(stat.Uid) == os.Geteuid() && unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) == nil {
			removeTree(dir)
		}
		_ = lock.Close()
	}
}

// removeTree deletes as much of dir as it can, including directories without permissions, such as an overlay's.
func removeTree(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) //nolint:gosec // a directory needs the execute bit
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
