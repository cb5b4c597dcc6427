package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

// supervisorName is the argv[0] with which Run executes the current program as the parent of the shell.
const supervisorName = "ward-check-supervisor"

// The supervisor's file descriptors, in the order of Run's ExtraFiles.
const (
	outputFD = iota + 3
	errorFD
	keepOpenFD
	listenersFD
)

// init makes every program that links this package able to act as the supervisor.
func init() {
	if len(os.Args) != 1 || os.Args[0] != supervisorName {
		return
	}
	// Capabilities and Landlock domains belong to a thread, and the shell inherits those of the thread that starts it.
	runtime.LockOSThread()
	exitCode, err := supervise()
	if err != nil {
		_, _ = syscall.Write(errorFD, []byte(err.Error())) // there is no other channel
	}
	syscall.Exit(exitCode)
}

// supervise runs the requested command until it exits or standard input ends, and then kills every descendant.
func supervise() (exitCode int, err error) {
	for fd := outputFD; fd <= listenersFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	var message request
	if err := json.NewDecoder(os.Stdin).Decode(&message); err != nil {
		return 1, fmt.Errorf("read the supervisor's request: %w", err)
	}
	stop := make(chan os.Signal, 2)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // an error ends the input too
		stop <- syscall.SIGHUP
	}()

	command := message.Command
	null, err := os.Open(os.DevNull)
	if err != nil {
		return 1, err
	}
	defer closeFiles(null)
	prefix, err := confine(&message)
	if err != nil {
		return 1, fmt.Errorf("confine the command with %s: %w", command.Profile.Backend, err)
	}
	argv := append(prefix, "/bin/sh", "-c", command.Script)
	shell, err := syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{
		Dir: command.Dir, Env: message.Command.Env, Files: []uintptr{null.Fd(), outputFD, outputFD}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		return 1, fmt.Errorf("start %s in %s: %w", argv[0], command.Dir, err)
	}
	go func() {
		<-stop
		_ = syscall.Kill(-shell, syscall.SIGKILL) // the group may have ended
		_ = syscall.Kill(shell, syscall.SIGKILL)
	}()
	exitCode, err = waitForProcess(shell)
	_ = syscall.Kill(-shell, syscall.SIGKILL)
	killDescendants()
	return exitCode, err
}

// waitForProcess reaps children, which include adopted orphans, until pid has ended.
func waitForProcess(pid int) (exitCode int, err error) {
	for {
		var status syscall.WaitStatus
		switch child, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return 1, fmt.Errorf("wait for the shell: %w", err)
		case child == pid && status.Signaled():
			return 128 + int(status.Signal()), nil
		case child == pid:
			return status.ExitStatus(), nil
		}
	}
}
