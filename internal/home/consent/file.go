package consent

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"sigs.k8s.io/yaml"

	"wardcouncil.io/ward/internal/home"
)

// GetPath returns the path of the file that stores the grants.
func GetPath(dir home.Dir) string { return dir.Path("allow.yaml") }

// Read returns the grants as they are now. With an error, they allow nothing.
func Read(dir home.Dir) (Grants, error) { return new(Cache).Read(dir) }

// Cache avoids parsing a consent file whose content has not changed. The zero value is ready for concurrent use.
type Cache struct {
	last atomic.Pointer[parsedFile]
}

type parsedFile struct {
	text   []byte
	grants Grants
}

// Read is the package's Read. The caller must not modify the result.
func (c *Cache) Read(dir home.Dir) (Grants, error) {
	text, err := os.ReadFile(GetPath(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return Grants{}, nil
	} else if err != nil {
		return Grants{}, err
	}
	if last := c.last.Load(); last != nil && bytes.Equal(last.text, text) {
		return last.grants, nil
	}
	var grants Grants
	if err := yaml.UnmarshalStrict(text, &grants); err != nil {
		return Grants{}, fmt.Errorf("%s: %w", GetPath(dir), err)
	}
	c.last.Store(&parsedFile{text, grants})
	return grants, nil
}

// Update applies change to the stored grants, and writes nothing if it fails. Only the CLI may call it.
func Update(dir home.Dir, change func(*Grants) error) error {
	return withLock(dir, func() error {
		grants, err := Read(dir)
		if err != nil {
			return err
		}
		if err := change(&grants); err != nil {
			return err
		}
		return writeGrants(dir, grants)
	})
}

func withLock(dir home.Dir, work func() error) error {
	if err := dir.Create(); err != nil {
		return err
	}
	lock := flock.New(GetPath(dir) + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	return work()
}

func writeGrants(dir home.Dir, grants Grants) error {
	text, err := yaml.Marshal(grants)
	if err != nil {
		return err
	}
	return renameio.WriteFile(GetPath(dir), text, 0o600)
}
