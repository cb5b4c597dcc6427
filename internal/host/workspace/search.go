package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	maxMatches    = 100
	searchTimeout = 10 * time.Second
	// maxPendingBatches limits the batches queued for the workers, and therefore the open directories.
	maxPendingBatches = 64
	// maxSkippedShown limits the skipped files that a result lists.
	maxSkippedShown = 3
)

var (
	errResultLimit   = errors.New("there are more matches than fit; narrow the pattern or the path")
	errSearchTimeout = fmt.Errorf("the search took over %s; narrow the path", searchTimeout)
)

// A visitor returns the output lines for one file of a batch. Each worker has its own buffers.
type visitor func(scratch *buffers, fileBatch *batch, name string) ([]string, error)

// search visits all visible files under target in parallel, and returns the matches in walk order.
func (w *Workspace) search(ctx context.Context, target location, visit visitor) (string, error) {
	var onlyName string
	if !target.isDir {
		onlyName = filepath.Base(target.path)
		var err error
		if target, err = w.locate(filepath.Dir(target.path)); err != nil {
			return "", err
		}
	}
	rootDirectory, err := w.root.OpenFile(target.path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return "", newPathError(target.path, err)
	}
	defer func() { _ = rootDirectory.Close() }()
	ctx, cancel := context.WithTimeoutCause(ctx, searchTimeout, errSearchTimeout)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	work, ordered := make(chan *batch, maxPendingBatches), make(chan *batch, maxPendingBatches)
	go func() {
		defer close(work)
		defer close(ordered)
		walker{workspace: w, onlyName: onlyName, send: func(b *batch) {
			b.done = make(chan struct{})
			ordered <- b
			work <- b
		}}.walk(ctx, int(rootDirectory.Fd()), ".", target.path, target.matcher)
	}()
	for range runtime.GOMAXPROCS(0) {
		go func() {
			var scratch buffers
			for b := range work {
				b.run(ctx, &scratch, visit)
			}
		}()
	}
	var found results
	for b := range ordered {
		<-b.done
		if b.closeDirectory != nil {
			_ = b.closeDirectory() // The directory was only read.
		}
		if ctx.Err() == nil && !found.add(b) {
			stop(errResultLimit)
		}
	}
	return found.render(w.masker.MaskText, context.Cause(ctx)), nil
}

func (b *batch) run(ctx context.Context, scratch *buffers, visit visitor) {
	defer close(b.done)
	for _, name := range b.names {
		if ctx.Err() != nil || len(b.matches) > maxMatches {
			return
		}
		if b.matcher.IsIgnored(name, false) {
			continue
		}
		matches, err := visit(scratch, b, name)
		if err != nil {
			b.skipped = append(b.skipped, newPathError(filepath.Join(b.dir, name), err).Error())
		}
		b.matches = append(b.matches, matches...)
	}
}

type results struct {
	matches, skipped []string
	size             int
}

// add returns false if a match exceeds maxMatches or maxOutputBytes.
func (r *results) add(b *batch) bool {
	r.skipped = append(r.skipped, b.skipped...)
	for _, match := range b.matches {
		if r.size += len(match) + 1; len(r.matches) == maxMatches || r.size > maxOutputBytes {
			return false
		}
		r.matches = append(r.matches, match)
	}
	return true
}

func (r *results) render(mask func(string) string, stopReason error) string {
	lines := r.matches
	if stopReason != nil {
		lines = append(lines, fmt.Sprintf("[stopped early: %s]", stopReason))
	} else if len(lines) == 0 {
		lines = append(lines, "[no matches]")
	}
	if n := len(r.skipped); n > 0 {
		lines = append(lines, mask(fmt.Sprintf("[%d not searched: %s]", n, strings.Join(r.skipped[:min(n, maxSkippedShown)], "; "))))
	}
	return strings.Join(lines, "\n")
}
