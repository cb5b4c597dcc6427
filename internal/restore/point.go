package restore

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/paths"
)

const (
	// commitSubject is the first line of a point's commit message. One line of JSON, the commitMetadata, follows it.
	commitSubject, legacyCommitSubject = "ward-restore-point:v2", "ward-restore-point:v1"
	// filteredRefSuffix ends the ref of a point whose blobs have passed through git's filters.
	filteredRefSuffix = ".filtered"
	// OwnerManual is the owner of the points that users request.
	OwnerManual = "manual"
	// OwnerUndo is the owner of the points that `ward restore` creates before it writes.
	OwnerUndo = "restore"
	// shortIDLength is the displayed length of an ID, and minIDLength the shortest accepted prefix.
	shortIDLength, minIDLength = 12, 4
)

// Point is a parentless commit that contains a snapshot of a directory.
type Point struct {
	// ID is the commit ID. It is empty for a preview of the current state.
	ID     string    `json:"id,omitempty"`
	Owner  string    `json:"owner"`
	Time   time.Time `json:"time"`
	Reason string    `json:"reason"`
	// Seq is the sequence number of the session's last event when the point was requested.
	Seq int64 `json:"seq,omitempty"`
	// Late is true if the agent continued before the files were read, so the point may include part of its next step.
	Late bool `json:"late,omitempty"`
	// Directory is relative to the worktree root, with a trailing slash unless it is empty. Worktree is a linked worktree's name.
	Directory string    `json:"folder,omitempty"`
	Worktree  string    `json:"worktree,omitempty"`
	Sparse    bool      `json:"sparse,omitempty"`
	Omitted   Omissions `json:"omitted,omitzero"`
	// Tree is the result of TreeID.
	Tree string `json:"tree,omitempty"`
	// SavedCount counts the files that the point holds only because of Request.SavePaths.
	SavedCount int `json:"saved,omitempty"`

	// The remaining fields are not serialized: they are set only in points that this package returns.
	root *root
	// manifestID is empty for a point in the first format, and for a commit of the user's.
	manifestID string
	// isFiltered is true if the blobs are as git stages files, rather than exact.
	isFiltered bool
}

// IsReadable is false for a point that was decoded from JSON, which must be looked up before its files can be read.
func (p Point) IsReadable() bool { return p.root != nil }

// ShortID returns the abbreviated ID.
func (p Point) ShortID() string { return p.ID[:min(len(p.ID), shortIDLength)] }

// Label says when the point was taken, in the stored wording. Models read it; Describe is for translation.
func (p Point) Label() string {
	if p.Late {
		return "late: meant for " + p.Reason + ", but may hold what followed"
	}
	return p.Reason
}

// Dir returns the absolute path of the directory that the point covers.
func (p Point) Dir() string { return filepath.Join(p.root.path, p.Directory) }

func (p Point) ref() string {
	ref := refDirectory + "/" + p.root.key + "/" + p.Owner + "/" + p.ID
	if p.isFiltered {
		return ref + filteredRefSuffix
	}
	return ref
}

// hasSameContent requires that other is not zero.
func (p Point) hasSameContent(other Point) bool {
	return p.Tree == other.Tree && p.manifestID == other.manifestID && p.root.key == other.root.key && p.root.store.gitDir == other.root.store.gitDir
}

// commitMetadata is the JSON in a point's commit message.
type commitMetadata struct {
	Point
	Manifest string `json:"manifest,omitempty"`
}

func (p Point) encode() []byte {
	metadata := commitMetadata{Point: p, Manifest: p.manifestID}
	metadata.Tree = ""
	encoded, _ := json.Marshal(metadata) // every field is serializable
	signature := fmt.Sprintf("Ward <ward@localhost> %d +0000", p.Time.Unix())
	return fmt.Appendf(nil, "tree %s\nauthor %s\ncommitter %[2]s\n\n%s\n\n%s\n", p.Tree, signature, commitSubject, encoded)
}

var errNotPoint = errors.New("not a restore point in a known format")

// readPoint returns the point with a commit ID, without its root.
func readPoint(reader *objectReader, id string) (Point, error) {
	commit, err := reader.readObject(id)
	if err != nil {
		return Point{}, err
	}
	var metadata commitMetadata
	parts := strings.SplitN(string(commit), "\n\n", 3)
	if len(parts) != 3 || parts[1] != commitSubject && parts[1] != legacyCommitSubject || json.Unmarshal([]byte(parts[2]), &metadata) != nil ||
		!filepath.IsLocal(metadata.Directory+".") || !isValidOwner(metadata.Owner) {
		return Point{}, fmt.Errorf("commit %s: %w", id, errNotPoint)
	}
	point := metadata.Point
	point.ID, point.manifestID = id, metadata.Manifest
	point.Tree, _, _ = strings.Cut(strings.TrimPrefix(parts[0], "tree "), "\n")
	return point, nil
}

func isValidOwner(owner string) bool {
	return filepath.IsLocal(owner) && owner != "." && !strings.Contains(owner, "/")
}

// FindCommonDirectory returns the directory that the snapshotter and all points cover, or "" if there is none.
func (f *Snapshotter) FindCommonDirectory(points ...Point) string {
	dir := f.dir
	for _, point := range points {
		if paths.Contains(dir, point.Dir()) {
			dir = point.Dir()
		} else if !paths.Contains(point.Dir(), dir) {
			return ""
		}
	}
	return dir
}

// FindByIDPrefix returns the only item whose ID has the prefix requested.
func FindByIDPrefix[T any](items []T, id func(T) string, requested string) (match T, err error) {
	requested = strings.ToLower(strings.TrimSpace(requested))
	if len(requested) < minIDLength {
		return match, fmt.Errorf("%q is too short for a restore point's id: give at least %d digits", requested, minIDLength)
	}
	matches := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !strings.HasPrefix(id(item), requested) })
	switch len(matches) {
	case 0:
		return match, fmt.Errorf("there is no restore point %q here", requested)
	case 1:
		return matches[0], nil
	}
	return match, fmt.Errorf("%d restore points start with %q: give more digits", len(matches), requested)
}
