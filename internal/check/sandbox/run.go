package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// drainTimeout bounds the wait for the end of the output after the supervisor has exited. It expires only if a process escaped.
const drainTimeout = 2 * time.Second

// Command is a shell command and its confinement.
type Command struct {
	Script  string
	Dir     string
	Env     []string
	Profile Profile
	// Output receives both standard output and standard error.
	Output io.Writer `json:"-"`
	// KeepOpen, if set, stays open until every process of the command has ended, even if the caller is killed.
	KeepOpen *os.File `json:"-"`
}

// request is what Run sends to the supervisor.
type request struct {
	Command Command
	// LoopbackAddresses are where the host's own services listen.
	LoopbackAddresses []string
}

// Run runs command and returns its exit code, or 128 plus the signal that ended it. Every process that it started is killed
// when the shell exits, when ctx is done, or when the calling process ends.
func Run(ctx context.Context, command Command) (exitCode int, err error) {
	var files []*os.File
	defer func() { closeFiles(files...) }()
	for range 3 {
		reader, writer, err := os.Pipe()
		if err != nil {
			return 0, err
		}
		files = append(files, reader, writer)
	}
	requestReader, requestWriter, outputReader, outputWriter, errorReader, errorWriter := files[0], files[1], files[2], files[3], files[4], files[5]

	supervisor := &exec.Cmd{Args: []string{supervisorName}, Dir: "/", Env: []string{}, Stdin: requestReader, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	supervisor.ExtraFiles = []*os.File{outputWriter, errorWriter, command.KeepOpen, nil}
	message := request{Command: command}
	release, err := prepareSupervisor(supervisor, &message)
	if err != nil {
		return 0, err
	}
	defer release()
	if err := supervisor.Start(); err != nil {
		return 0, fmt.Errorf("start the supervisor process: %w", err)
	}
	closeFiles(requestReader, outputWriter, errorWriter)
	// The supervisor kills the command at the end of its input.
	defer context.AfterFunc(ctx, func() { closeFiles(requestWriter) })()
	_ = json.NewEncoder(requestWriter).Encode(message) // fails only if the supervisor has exited, which Wait reports

	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(command.Output, outputReader) // the output so far is all that there is
	}()
	waitErr := supervisor.Wait()
	_ = outputReader.SetReadDeadline(time.Now().Add(drainTimeout)) // pipes support deadlines
	<-copied
	setupError, _ := io.ReadAll(errorReader)
	switch {
	case ctx.Err() != nil:
		return 0, ctx.Err()
	case len(setupError) > 0:
		return 0, errors.New(string(setupError))
	case supervisor.ProcessState == nil || !supervisor.ProcessState.Exited():
		return 0, fmt.Errorf("supervisor process: %w", waitErr)
	}
	return supervisor.ProcessState.ExitCode(), nil
}

func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // pipes and sockets hold no unwritten data
	}
}
