package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"wardcouncil.io/ward/internal/home"
)

// `ward up -d` starts itself again with detachedFlag, and reads one report from a pipe: readyReport, or an error message.
const (
	detachedFlag = "detached"
	reportFD     = 3
	readyReport  = "ready"
)

// detachOptions configure the process that startDetached starts.
type detachOptions struct {
	// args are "up" and its flags.
	args []string
	// env and workingDirectory default to this process's.
	env              []string
	workingDirectory string
}

// startDetached starts the daemon in a new process session, and waits until it is ready or has failed.
func startDetached(ctx context.Context, dir home.Dir, options detachOptions) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := dir.OpenLog()
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	reports, childEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = reports.Close() }()

	child := exec.Command(executable, slices.Concat(options.args, []string{"--" + detachedFlag})...)
	child.Env, child.Dir = options.env, options.workingDirectory
	// The log is its standard error, so that a crash is recorded too.
	child.Stderr, child.ExtraFiles = log, []*os.File{childEnd}
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = child.Start()
	_ = childEnd.Close()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = child.Process.Signal(syscall.SIGTERM) })()

	report, err := io.ReadAll(reports)
	if err != nil || string(report) == readyReport {
		return err
	}
	_ = child.Wait()
	if len(report) == 0 {
		return fmt.Errorf("stopped before it was ready (%s): see %s", child.ProcessState, log.Name())
	}
	return errors.New(string(report))
}

// runDetachedDaemon runs in the process that startDetached starts.
func runDetachedDaemon(ctx context.Context, dir home.Dir, cluster clusterOptions) error {
	// A program that Ward starts must not hold the pipe open.
	syscall.CloseOnExec(reportFD)
	pipe := os.NewFile(reportFD, "report")
	// Once the pipe is closed, further reports are discarded.
	report := func(text string) {
		_, _ = pipe.WriteString(text)
		_ = pipe.Close()
	}
	log := setUpLogging(&rotatingLog{file: os.Stderr, path: dir.Log(), limit: maxLogSize})
	err := runDaemon(ctx, dir, cluster, log, func() { report(readyReport) })
	if err != nil {
		report(err.Error())
	}
	return err
}
