package sandbox

import (
	"os"
	"os/exec"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

var candidateBackends = []Backend{Namespaces, Landlock}

// prepareSupervisor completes supervisor and message. The caller calls release after the supervisor has exited.
func prepareSupervisor(supervisor *exec.Cmd, message *request) (release func(), err error) {
	supervisor.Path = "/proc/self/exe" // valid also after an upgrade has replaced the file
	profile := message.Command.Profile
	if profile.Backend != None && !profile.Network {
		message.LoopbackAddresses = listLoopbackAddresses()
	}
	if profile.Backend != Namespaces {
		return func() {}, nil
	}
	requestNamespaces(supervisor.SysProcAttr, profile.Network)
	return forwardLoopback(&supervisor.ExtraFiles[listenersFD-outputFD])
}

// confine restricts the calling thread, so the shell needs no prefix.
func confine(message *request) (prefix []string, err error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, err
	}
	switch message.Command.Profile.Backend {
	case Namespaces:
		err = setUpNamespaces(*message)
	case Landlock:
		err = applyLandlock(message)
	}
	return nil, err
}

// killDescendants kills children until there are none. As a subreaper, the supervisor adopts the children of each that it kills.
func killDescendants() {
	if os.Getpid() == 1 {
		return // the kernel kills the rest of the PID namespace
	}
	for hasChildren := true; hasChildren; {
		hasChildren = false
		processes, _ := procfs.AllProcs()
		for _, process := range processes {
			if stat, err := process.Stat(); err == nil && stat.PPID == os.Getpid() && unix.Kill(process.PID, unix.SIGKILL) == nil {
				_, _ = unix.Wait4(process.PID, nil, 0, nil) // after an interruption, the next round waits again
				hasChildren = true
			}
		}
	}
}
