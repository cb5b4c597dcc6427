package restore

import (
	"errors"
	"maps"
	"os"
	"strings"
	"sync"

	"wardcouncil.io/ward/internal/git"
)

// credentialBlobsFile, in a store, has one blob ID on each line.
const credentialBlobsFile = "credential-blobs" //nolint:gosec // a file name

// credentialBlobs are the versions of credential files. An untracked file with such content is private under any name,
// and stays so when it is edited.
type credentialBlobs struct {
	path string
	// mu guards the following fields during a scan.
	mu  sync.Mutex
	ids map[git.ObjectID]bool
	// added are the blobs, and candidates the other untracked files, that the current scan has read.
	added      map[git.ObjectID]bool
	candidates []*node
}

func loadCredentialBlobs(path string) *credentialBlobs {
	blobs := &credentialBlobs{path: path, ids: map[git.ObjectID]bool{}, added: map[git.ObjectID]bool{}}
	for id := range strings.FieldsSeq(git.ReadFile(path, 0)) {
		blobs.ids[git.ParseObjectID(id)] = true
	}
	delete(blobs.ids, "")
	return blobs
}

// observe records an untracked or ignored file that a scan has read. old is its previous version, or nil.
func (b *credentialBlobs) observe(n, old *node, hasCredentialName bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	isEditedCopy := old != nil && old.isPrivate && old.state == untracked && b.ids[old.id]
	if n.size > 0 && (hasCredentialName || isEditedCopy) && !b.ids[n.id] {
		b.added[n.id] = true
	}
	if !n.isPrivate {
		b.candidates = append(b.candidates, n)
	}
}

// markCopies makes the copies that the scan has read private, and stores the new blob IDs.
func (b *credentialBlobs) markCopies() error {
	maps.Copy(b.ids, b.added)
	for _, n := range b.candidates {
		n.isPrivate = b.ids[n.id]
	}
	var lines strings.Builder
	for id := range b.added {
		lines.WriteString("\n" + id.String()) // the leading newline ends a truncated line
	}
	if b.candidates, b.added = nil, map[git.ObjectID]bool{}; lines.Len() == 0 {
		return nil
	}
	file, err := os.OpenFile(b.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(lines.String())
	return errors.Join(err, file.Close())
}
