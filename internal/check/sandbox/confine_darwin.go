package sandbox

import (
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

var candidateBackends = []Backend{Seatbelt}

func prepareSupervisor(supervisor *exec.Cmd, _ *request) (release func(), err error) {
	supervisor.Path, err = os.Executable()
	return func() {}, err
}

// confine returns the command that the shell is passed to.
func confine(message *request) (prefix []string, err error) {
	if profile := message.Command.Profile; profile.Backend == Seatbelt {
		return append([]string{"/usr/bin/sandbox-exec"}, profile.buildSeatbeltArguments()...), nil
	}
	return nil, nil
}

// killDescendants kills the other processes of the supervisor's session, which may have their own process groups.
func killDescendants() {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for _, process := range processes {
		pid := int(process.Proc.P_pid)
		if session, err := unix.Getsid(pid); err == nil && session == os.Getpid() && pid != os.Getpid() {
			_ = unix.Kill(pid, unix.SIGKILL) // it may have ended
		}
	}
}

func describeLandlockNetwork() []string { return nil }
