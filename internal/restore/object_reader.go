package restore

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"

	"wardcouncil.io/ward/internal/git"
)

var (
	errObjectMissing = errors.New("object is missing")
	errObjectCorrupt = errors.New("object is corrupt")
)

func isObjectLost(err error) bool {
	return errors.Is(err, errObjectMissing) || errors.Is(err, errObjectCorrupt)
}

// objectReader reads loose objects with go-git. For a packed or borrowed object it starts `git cat-file`, because
// go-git's storage supports only SHA-1. It must be closed, and is not safe for concurrent use.
type objectReader struct {
	ctx   context.Context
	store *store
	// process is nil until it is needed.
	process   *exec.Cmd
	requests  io.WriteCloser
	responses *bufio.Reader
}

func (s *store) newObjectReader(ctx context.Context) *objectReader {
	return &objectReader{ctx: ctx, store: s}
}

func (r *objectReader) close() {
	if r.process != nil {
		_, _ = r.process.Process.Kill(), r.process.Wait() // it only reads
		r.process = nil
	}
}

func (r *objectReader) readObject(id string) ([]byte, error) {
	var content bytes.Buffer
	err := r.copyObject(&content, id)
	return content.Bytes(), err
}

// copyObject writes an object's content to out.
func (r *objectReader) copyObject(out io.Writer, id string) error {
	if len(git.ParseObjectID(id)) != r.store.idSize {
		return fmt.Errorf("read %q: %w", id, errObjectMissing)
	}
	err := errObjectMissing
	if file, openErr := os.Open(r.store.getLoosePath(id)); openErr == nil {
		err = copyLooseObject(out, file)
		_ = file.Close()
	}
	if errors.Is(err, errObjectMissing) {
		err = r.copyWithGit(out, id)
	}
	if ctxErr := r.ctx.Err(); ctxErr != nil {
		return ctxErr
	} else if err != nil {
		return fmt.Errorf("read %s in %s: %w", id, r.store.gitDir, err)
	}
	return nil
}

func copyLooseObject(out io.Writer, file io.Reader) error {
	object, err := objfile.NewReader(file)
	if err != nil {
		return errObjectMissing // git may have another copy
	}
	defer func() { _ = object.Close() }()
	if _, _, err := object.Header(); err != nil {
		return errObjectMissing
	}
	_, err = io.Copy(out, corruptionReader{object})
	return err
}

// corruptionReader makes read errors distinguishable from write errors in the result of io.Copy.
type corruptionReader struct{ reader io.Reader }

func (r corruptionReader) Read(buffer []byte) (int, error) {
	n, err := r.reader.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		err = errObjectCorrupt
	}
	return n, err
}

func (r *objectReader) startGit() (err error) {
	process := r.store.Command(r.ctx, "cat-file", "--batch=%(objectsize)")
	if r.requests, err = process.StdinPipe(); err != nil {
		return err
	}
	output, err := process.StdoutPipe()
	if err == nil {
		err = process.Start()
	}
	if err == nil {
		r.process, r.responses = process, bufio.NewReaderSize(output, 64<<10)
	}
	return err
}

func (r *objectReader) copyWithGit(out io.Writer, id string) error {
	if r.process == nil {
		if err := r.startGit(); err != nil {
			return err
		}
	}
	_, _ = io.WriteString(r.requests, id+"\n") // the read reports that git has exited
	header, _ := r.responses.ReadString('\n')
	if strings.HasSuffix(header, " missing\n") {
		return errObjectMissing
	}
	size, err := strconv.ParseInt(strings.TrimSuffix(header, "\n"), 10, 64)
	if err == nil {
		if _, err = io.CopyN(out, r.responses, size); err == nil {
			_, err = r.responses.Discard(1)
		}
	}
	if err != nil {
		r.close()
	}
	// Git exits at a corrupt object.
	if errors.Is(err, io.EOF) || errors.Is(err, strconv.ErrSyntax) {
		return errObjectCorrupt
	}
	return err
}

// readTree returns a tree's entries by name. An empty id is the empty tree.
func (r *objectReader) readTree(id string) (map[string]FileVersion, error) {
	if id == "" {
		return nil, nil
	}
	content, err := r.readObject(id)
	if err != nil {
		return nil, err
	}
	entries := map[string]FileVersion{}
	for rest := string(content); rest != ""; rest = rest[r.store.idSize:] {
		var header string
		header, rest, _ = strings.Cut(rest, "\x00")
		modeText, name, _ := strings.Cut(header, " ")
		mode, err := filemode.New(modeText)
		if err != nil || len(rest) < r.store.idSize {
			return nil, fmt.Errorf("decode tree %s: %w", id, errObjectCorrupt)
		}
		entries[name] = FileVersion{Mode: mode, ID: git.ObjectID(rest[:r.store.idSize]).String()}
	}
	return entries, nil
}

// readObjectSizes returns the size of each of ids that runner can read. format is objectsize or objectsize:disk.
func readObjectSizes(ctx context.Context, runner git.Runner, format string, ids []string) (map[string]int64, error) {
	sizes := make(map[string]int64, len(ids))
	if len(ids) == 0 {
		return sizes, nil
	}
	output, err := runner.Run(ctx, strings.Join(ids, "\n")+"\n", "cat-file", "--buffer", "--batch-check=%(objectname) %("+format+")")
	for line := range strings.SplitSeq(output, "\n") {
		id, sizeText, _ := strings.Cut(line, " ")
		if size, err := strconv.ParseInt(sizeText, 10, 64); err == nil {
			sizes[id] = size
		}
	}
	return sizes, err
}
