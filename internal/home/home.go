// Package home defines the layout of Ward's state directory.
package home

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Dir is the absolute path of Ward's directory.
type Dir string

// Find returns $WARD_HOME, or ~/.ward. It does not create it.
func Find() (Dir, error) {
	path := os.Getenv("WARD_HOME")
	if path == "" {
		userHome, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("set WARD_HOME: %w", err)
		}
		path = filepath.Join(userHome, ".ward")
	}
	path, err := filepath.Abs(path)
	return Dir(path), err
}

// Path returns a path inside the directory.
func (d Dir) Path(elem ...string) string { return filepath.Join(string(d), filepath.Join(elem...)) }

// Kubeconfig is the file through which clients reach the API.
func (d Dir) Kubeconfig() string { return d.Path("kubeconfig") }

// Journals is the directory that contains each session's journal.
func (d Dir) Journals() string { return d.Path("journals") }

// Browsers is the directory that records the paired browsers.
func (d Dir) Browsers() string { return d.Path("browsers") }

// Socket is the host's socket. It may be a symlink, which clients resolve before they connect.
func (d Dir) Socket() string { return d.Path("ward.sock") }

// Log is the log file of a daemon that runs in the background.
func (d Dir) Log() string { return d.Path("ward.log") }

// OpenLog creates the directory, and opens Log for appending.
func (d Dir) OpenLog() (*os.File, error) {
	if err := d.Create(); err != nil {
		return nil, err
	}
	return os.OpenFile(d.Log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// Create creates the directory with mode 0700.
func (d Dir) Create() error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	return os.Chmod(string(d), 0o700) //nolint:gosec // a directory needs the execute bit
}

// maxSocketDirLength reserves space for a file name within macOS's limit of 104 bytes for a socket path.
const maxSocketDirLength = 85

// EnsureSocketDir returns a private directory whose path is short enough for sockets: Ward's own, or else a temporary one.
func (d Dir) EnsureSocketDir() (string, error) {
	if len(d) <= maxSocketDirLength {
		return string(d), nil
	}
	sum := sha256.Sum256([]byte(d))
	dir := fmt.Sprintf("/tmp/ward-%d-%x", os.Getuid(), sum[:6])
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || int(stat.Uid) != os.Getuid() || info.Mode() != os.ModeDir|0o700 {
		return "", fmt.Errorf("%s is not a private directory of this user: remove it, or set a shorter WARD_HOME", dir)
	}
	return dir, nil
}
