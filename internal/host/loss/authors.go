package loss

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"wardcouncil.io/ward/internal/evidence/risk"
	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/restore/history"
)

// maxReadBlobs bounds the versions whose content one judgement reads.
const maxReadBlobs = 20

// BlobReader returns the content of a version that a restore point holds.
type BlobReader func(ctx context.Context, id string) ([]byte, error)

// Authorship says, from a session's history, whose work the files of one directory contain.
type Authorship struct {
	dir      string
	readBlob BlobReader
	// isRecorded is true if the history covers dir.
	isRecorded bool
	records    history.Records
	origins    map[string]history.Origin
	// versions has, by relative path, the newest version that the session did not write, followed by the later ones.
	versions map[string][]history.Version
}

// NewAuthorship reads the records of dir.
func NewAuthorship(dir string, records history.Records, readBlob BlobReader) *Authorship {
	a := &Authorship{dir: dir, readBlob: readBlob, records: records, origins: records.FindOrigins(), versions: map[string][]history.Version{}}
	for _, record := range records {
		if record.Dir != dir || record.Undo != nil {
			continue
		}
		a.isRecorded = true
		for _, change := range record.Changes {
			versions, isKnown := a.versions[string(change.Path)]
			if change.Call == 0 || !change.After.Exists() {
				versions = nil
			} else if !isKnown {
				versions = append(versions, change.Before)
			}
			a.versions[string(change.Path)] = append(versions, change.After)
		}
	}
	return a
}

// IsCreated reports whether the session made the file at an absolute path, and all of its content.
func (a *Authorship) IsCreated(path string) bool { return a.origins[path].IsCreated }

// SetAuthors sets the Author of files. A file is the session's if it has made all that git lacks: it created the file,
// or git holds the last version that anyone else wrote, or a later one.
func (a *Authorship) SetAuthors(ctx context.Context, files []risk.File) {
	undecided := map[string][]history.Version{}
	for index := range files {
		switch file := &files[index]; {
		case a.IsCreated(filepath.Join(a.dir, file.Path)):
			file.Author = risk.SessionAuthor
		case len(a.versions[file.Path]) > 0:
			file.Author, undecided[file.Path] = risk.UserAuthor, a.versions[file.Path]
		case a.isRecorded && file.IsTracked:
			file.Author = risk.UserAuthor
		}
	}
	for path := range a.selectHeldByGit(ctx, undecided) {
		for index := range files {
			if files[index].Path == path {
				files[index].Author = risk.SessionAuthor
			}
		}
	}
}

// ListStashedWork returns the files of which the newest stash has the only copy of a change that the session did not make.
func (a *Authorship) ListStashedWork(ctx context.Context) (files []risk.File) {
	output, _ := git.Runner{Dir: a.dir}.Run(ctx, "", "stash", "show", "--include-untracked", "--raw", "-z", "--no-abbrev", "--no-renames") // after an error there is none
	// Each change is ":MODE MODE OLD_ID NEW_ID STATUS" and a path.
	for change := range slices.Chunk(git.SplitRecords(output), 2) {
		if fields := strings.Fields(change[0]); len(change) == 2 && len(fields) == 5 && a.hasOthersChange(change[1], fields[2], fields[3]) {
			files = append(files, risk.File{Path: change[1], Author: risk.UserAuthor, IsTracked: true})
		}
	}
	return files
}

// hasOthersChange reports whether the file at path no longer has the blob stashedID, and anyone but the session wrote a
// part of its difference from the blob baseID.
func (a *Authorship) hasOthersChange(path, baseID, stashedID string) (hasChange bool) {
	isModified := func(version history.Version) bool { return version.Exists() && version.ID != baseID }
	var isFound, isOthers bool
	for _, record := range a.records {
		for _, change := range record.Changes {
			if record.Dir != a.dir || string(change.Path) != path {
				continue
			}
			isOthers, isFound = (isOthers || !isFound) && isModified(change.Before), true
			hasChange = (hasChange || change.Before.ID == stashedID && isOthers) && change.After.ID != stashedID
			isOthers = isOthers || change.Call == 0
		}
	}
	return hasChange
}

// selectHeldByGit returns the paths of which the user's repository holds one of the given versions.
func (a *Authorship) selectHeldByGit(ctx context.Context, versions map[string][]history.Version) map[string]bool {
	isHeld := map[string]bool{}
	if len(versions) == 0 || git.FindWorktreeRoot(a.dir) == "" {
		return isHeld
	}
	var ids []string
	for _, list := range versions {
		for _, version := range list {
			ids = append(ids, version.ID)
		}
	}
	runner := git.Runner{Dir: a.dir}
	present := findObjects(ctx, runner, ids)
	var remaining []string
	for path, list := range versions {
		if slices.ContainsFunc(list, func(version history.Version) bool { return present[version.ID] }) {
			isHeld[path] = true
		} else {
			remaining = append(remaining, path)
		}
	}
	if len(remaining) == 0 {
		return isHeld
	}
	// A point holds exact bytes, whereas git may hold a file with other line ends or through a filter such as LFS.
	output, _ := runner.Run(ctx, "", "ls-files", "-z") // after an error, no file counts as tracked
	remainingSet, normalizedIDs := map[string]bool{}, map[string]string{}
	for _, path := range remaining {
		remainingSet[path] = true
	}
	var tracked []string
	for _, path := range git.SplitRecords(output) {
		if remainingSet[path] {
			tracked = append(tracked, path)
		}
	}
	if len(tracked) == 0 {
		return isHeld
	}
	attributes, _ := runner.Run(ctx, strings.Join(tracked, "\x00"), "check-attr", "-z", "--stdin", "filter") // after an error, none has a filter
	for fields := range slices.Chunk(git.SplitRecords(attributes), 3) {
		if fields[len(fields)-1] == "lfs" {
			isHeld[fields[0]] = true
		}
	}
	ids = nil
	for _, path := range tracked[:min(len(tracked), maxReadBlobs)] {
		first := versions[path][0]
		if isHeld[path] || first.ID == "" {
			continue
		}
		if content, err := a.readBlob(ctx, first.ID); err == nil && bytes.Contains(content, []byte("\r\n")) {
			content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
			hasher := git.NewObjectHasher(len(first.ID)/2, plumbing.BlobObject, len(content))
			hasher.Write(content)
			normalizedIDs[path] = git.ObjectID(hasher.Sum(nil)).String()
			ids = append(ids, normalizedIDs[path])
		}
	}
	present = findObjects(ctx, runner, ids)
	for index, path := range tracked {
		// If most of those that were read differ only in line ends, the repository converts them, so the rest are presumed to.
		if present[normalizedIDs[path]] || index >= maxReadBlobs && len(present) > maxReadBlobs/2 {
			isHeld[path] = true
		}
	}
	return isHeld
}

// findObjects returns those of ids that the repository has. After an error it has none.
func findObjects(ctx context.Context, runner git.Runner, ids []string) map[string]bool {
	present := map[string]bool{}
	if ids = slices.DeleteFunc(ids, func(id string) bool { return id == "" }); len(ids) == 0 {
		return present
	}
	output, _ := runner.Run(ctx, strings.Join(ids, "\n")+"\n", "cat-file", "--batch-check=%(objectname) present")
	for line := range strings.Lines(output) {
		if id, ok := strings.CutSuffix(line, " present\n"); ok {
			present[id] = true
		}
	}
	return present
}
