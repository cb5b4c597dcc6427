package restore

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"

	"wardcouncil.io/ward/internal/git"
)

const (
	// maxLooseWrites is the number of objects after which a writer starts a pack, since creating files is slow.
	maxLooseWrites = 32
	// maxCompressedBytes is the size above which a blob is stored uncompressed until the next compaction.
	maxCompressedBytes = 256 << 10
	// temporaryPrefix starts the names of incomplete objects and packs, as in git.
	temporaryPrefix = "tmp_"
)

// objectWriter adds the objects of one point to a store. It is safe for concurrent use. The objects are readable after close.
type objectWriter struct {
	*store
	listPacks  func() []packIndex
	writeCount atomic.Int64
	pack       packWriter
}

func (s *store) newObjectWriter() *objectWriter {
	return &objectWriter{store: s, listPacks: sync.OnceValue(s.readPackIndexes), pack: packWriter{store: s}}
}

func (s *store) hashObject(kind plumbing.ObjectType, content []byte) git.ObjectID {
	hasher := git.NewObjectHasher(s.idSize, kind, len(content))
	hasher.Write(content)
	return git.ObjectID(hasher.Sum(nil))
}

func (w *objectWriter) close() error { return w.pack.close() }

// hasObject reports whether the store itself has an intact copy of an object.
func (w *objectWriter) hasObject(id git.ObjectID) bool {
	return isPacked(w.listPacks(), id) || isValidLooseObject(w.getLoosePath(id.String()), id)
}

func (w *objectWriter) addObject(kind plumbing.ObjectType, content []byte) (git.ObjectID, error) {
	id := w.hashObject(kind, content)
	return id, w.writeObject(id, kind, content)
}

func (w *objectWriter) writeObject(id git.ObjectID, kind plumbing.ObjectType, content []byte) error {
	isBulk, isLarge := w.writeCount.Add(1) > maxLooseWrites, len(content) > maxCompressedBytes
	switch {
	// A few small duplicates cost less than reading the pack indexes.
	case (isBulk || isLarge && kind == plumbing.BlobObject) && isPacked(w.listPacks(), id), isValidLooseObject(w.getLoosePath(id.String()), id):
		return nil
	case isBulk && !isLarge:
		return w.pack.add(id, kind, content)
	}
	_, err := w.writeLooseObject(kind, int64(len(content)), bytes.NewReader(content), func() git.ObjectID { return id })
	return err
}

// addBlobFromReader stores the next size bytes of content, without holding them in memory.
func (w *objectWriter) addBlobFromReader(ctx context.Context, content io.Reader, size int64) (git.ObjectID, error) {
	if size <= maxCompressedBytes {
		buffer := make([]byte, size)
		if _, err := io.ReadFull(content, buffer); err != nil {
			return "", err
		}
		return w.addObject(plumbing.BlobObject, buffer)
	}
	hasher := git.NewObjectHasher(w.idSize, plumbing.BlobObject, int(size))
	id, err := w.writeLooseObject(plumbing.BlobObject, size, io.TeeReader(contextReader{ctx, content}, hasher), func() git.ObjectID { return git.ObjectID(hasher.Sum(nil)) })
	if err == nil && isPacked(w.listPacks(), id) {
		err = os.Remove(w.getLoosePath(id.String()))
	}
	return id, err
}

// contextReader fails once ctx is done.
type contextReader struct {
	ctx    context.Context
	reader io.Reader
}

func (r contextReader) Read(buffer []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.reader.Read(buffer)
}

// writeLooseObject writes an object atomically. It calls getID after it has read content.
func (w *objectWriter) writeLooseObject(kind plumbing.ObjectType, size int64, content io.Reader, getID func() git.ObjectID) (id git.ObjectID, err error) {
	file, err := os.OpenFile(w.getPath("objects", temporaryPrefix+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
	if err != nil {
		return "", err
	}
	buffered := bufio.NewWriter(file)
	if err = errors.Join(encodeLooseObject(buffered, kind, size, content), buffered.Flush(), file.Close()); err == nil {
		id = getID()
		path := w.getLoosePath(id.String())
		if err = os.Rename(file.Name(), path); errors.Is(err, fs.ErrNotExist) {
			_ = os.Mkdir(filepath.Dir(path), 0o700) // another writer may have created it
			err = os.Rename(file.Name(), path)
		}
	}
	if err != nil {
		_ = os.Remove(file.Name()) // otherwise compaction removes it
	}
	return id, err
}

var uncompressedWriters = newZlibPool(zlib.NoCompression)

func newZlibPool(level int) *sync.Pool {
	return &sync.Pool{New: func() any {
		writer, _ := zlib.NewWriterLevel(nil, level) // the level is valid
		return writer
	}}
}

// encodeLooseObject compresses only small blobs. Trees and commits consist of object IDs, or fit in one disk block.
func encodeLooseObject(out io.Writer, kind plumbing.ObjectType, size int64, content io.Reader) (err error) {
	var body io.WriteCloser
	if kind == plumbing.BlobObject && size <= maxCompressedBytes {
		object := objfile.NewWriter(out)
		body, err = object, object.WriteHeader(kind, size)
	} else {
		writer := uncompressedWriters.Get().(*zlib.Writer)
		defer uncompressedWriters.Put(writer)
		writer.Reset(out)
		body = writer
		_, err = body.Write(git.FormatObjectHeader(kind, int(size)))
	}
	if err == nil {
		_, err = io.CopyN(body, content, size)
	}
	return errors.Join(err, body.Close())
}

// isValidLooseObject reports whether path exists and holds the object id.
func isValidLooseObject(path string, id git.ObjectID) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	return verifyLooseObject(file, id)
}

func verifyLooseObject(file io.Reader, id git.ObjectID) bool {
	content, err := zlib.NewReader(file)
	if err != nil {
		return false
	}
	hasher := git.NewHasher(len(id))
	_, err = io.Copy(hasher, content) //nolint:gosec // the output is only hashed
	return err == nil && git.ObjectID(hasher.Sum(nil)) == id
}
