// Package sandbox runs a shell command confined by the system's own means, and ends every process that the command starts.
package sandbox

import (
	"context"
	"io"
	"os"
	"sync"
	"time"
)

// Backend is a mechanism of confinement.
type Backend string

// The backends.
const (
	// Namespaces are Linux's user, mount, network and PID namespaces.
	Namespaces Backend = "namespaces"
	// Landlock is used on Linux where a user may not create namespaces.
	Landlock Backend = "landlock"
	// Seatbelt is sandbox-exec on macOS.
	Seatbelt Backend = "sandbox-exec"
	// None confines nothing.
	None Backend = "none"
)

const probeTimeout = time.Minute

// Detect returns the strongest backend that works on this system. The first call starts a process to find out.
var Detect = sync.OnceValue(func() Backend {
	for _, backend := range candidateBackends {
		if probe(Profile{Backend: backend, Rules: []Rule{{Path: os.TempDir(), Access: Hidden}}}) {
			return backend
		}
	}
	return None
})

// CanMount reports whether b supports Rule.Source and CopyOnWrite. overlayDir is a directory in which it may create files.
func (b Backend) CanMount(overlayDir string) bool {
	if b != Namespaces {
		return false
	}
	// Overlays depend on the kernel and on the file system of overlayDir, which is the same at every call.
	overlayProbe.once.Do(func() {
		if lower, err := os.MkdirTemp(overlayDir, "probe-"); err == nil {
			overlayProbe.isSupported = probe(Profile{Backend: b, PrivateDir: overlayDir, Rules: []Rule{{Path: lower, Access: CopyOnWrite}}})
		}
	})
	return overlayProbe.isSupported
}

var overlayProbe struct {
	once        sync.Once
	isSupported bool
}

func probe(profile Profile) bool {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	exitCode, err := Run(ctx, Command{Script: ":", Dir: "/", Output: io.Discard, Profile: profile})
	return err == nil && exitCode == 0
}

// Describe returns sentences that say what b confines, and what it does not.
func (b Backend) Describe() []string {
	const confined = "A check writes only to the workspace (not .git or .ward), the temporary directory and build caches. " +
		"It reads neither Ward's directory nor your credentials, and reaches only loopback."
	switch b {
	case Namespaces:
		return []string{"Checks are confined by Linux namespaces.", confined}
	case Seatbelt:
		return []string{"Checks are confined by sandbox-exec.", confined}
	case Landlock:
		return append([]string{
			"Checks are only partly confined, by Landlock, because this system does not let you create namespaces.",
			"A check writes only to the workspace, the temporary directory and build caches, and reads neither Ward's files nor your credentials.",
			"It CAN write to .git and .ward.",
		}, describeLandlockNetwork()...)
	}
	return []string{"This system offers no confinement: a check can read, write and reach everything that you can."}
}
