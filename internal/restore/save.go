package restore

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/paths"
)

// savedFile is the blob of a file as long as its stat is unchanged.
type savedFile struct {
	stat git.FileStat
	id   git.ObjectID
}

// saver stores what Request.SavePaths covers and the scan did not hold. Its paths are relative to the tracker's directory.
type saver struct {
	*tracker
	ctx            context.Context
	writer         *objectWriter
	startTime      time.Time
	remainingQuota int64
	// records are added to the point's manifest.
	records   []byte
	fileCount int
	// saved lists the targets that were saved in full, and notSaved the others.
	saved    []string
	notSaved []Omission
	files    map[string]savedFile
}

func (t *tracker) savePaths(ctx context.Context, writer *objectWriter, request Request) *saver {
	s := &saver{tracker: t, ctx: ctx, writer: writer, startTime: time.Now(), remainingQuota: t.limits.Quota - t.root.untrackedBytes, files: map[string]savedFile{}}
	if len(request.SavePaths) == 0 {
		return s
	}
	if !request.SaveDeadline.IsZero() {
		var cancel context.CancelFunc
		s.ctx, cancel = context.WithDeadline(ctx, request.SaveDeadline)
		defer cancel()
	}
	for _, target := range s.listTargets(request.SavePaths) {
		if reason := s.saveTarget(target); reason != "" {
			s.notSaved = append(s.notSaved, Omission{target, reason})
		} else {
			s.records, s.saved = appendSavedRecord(s.records, target), append(s.saved, target)
		}
	}
	if len(s.files) > 0 {
		t.savedFiles = s.files
	}
	return s
}

// excludeSaved returns omitted without the paths that were saved in full.
func (s *saver) excludeSaved(omitted Omissions) Omissions {
	if len(s.saved) == 0 {
		return omitted
	}
	named := slices.DeleteFunc(slices.Clone(omitted.Named), func(omission Omission) bool { return slices.Contains(s.saved, omission.Path) })
	return Omissions{Count: omitted.Count - len(omitted.Named) + len(named), Named: named}
}

// listTargets returns the existing unheld paths that requested covers, none inside another. Files come first.
func (s *saver) listTargets(requested []string) []string {
	scanned, targets := decodeManifest(string(s.root.records)), map[string]UnheldPath{}
	isRequested := map[string]bool{}
	for _, given := range requested {
		absolute := given
		if !filepath.IsAbs(given) {
			absolute = filepath.Join(s.dir, given)
		}
		absolute = filepath.Clean(absolute)
		absolute = filepath.Join(paths.ResolveSymlinks(filepath.Dir(absolute)), filepath.Base(absolute))
		info, err := os.Lstat(absolute)
		if err != nil {
			continue
		}
		if !paths.Contains(s.dir, absolute) {
			s.notSaved = append(s.notSaved, Omission{given, OutsideDirectory})
			isRequested["."] = isRequested["."] || paths.Contains(absolute, s.dir)
			continue
		}
		name, _ := filepath.Rel(s.dir, absolute) // both are absolute
		if isRequested[name] = true; scanned.isUnheld(name) {
			targets[name] = UnheldPath{IsDirectory: info.IsDir(), Size: info.Size()}
		}
	}
	for name, unheld := range scanned.unheld {
		if unheld.Reason != Generated && slices.ContainsFunc(paths.ListAncestors(name), func(ancestor string) bool { return isRequested[ancestor] }) {
			targets[name] = unheld
		}
	}
	getCost := func(name string) int64 {
		if target := targets[name]; !target.IsDirectory {
			return target.Size
		}
		return s.limits.Quota
	}
	names := slices.SortedFunc(maps.Keys(targets), func(a, b string) int { return cmp.Or(cmp.Compare(getCost(a), getCost(b)), cmp.Compare(a, b)) })
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(paths.ListAncestors(name)[1:], func(ancestor string) bool { return targets[ancestor].IsDirectory })
	})
}

// saveTarget saves as much as it can of a file or directory, and returns the reason that it could not save all, or "".
func (s *saver) saveTarget(target string) (reason OmissionReason) {
	// Generated directories are deferred until everything else is saved.
	for stack, deferred := []string{target}, []string(nil); len(stack)+len(deferred) > 0; {
		if len(stack) == 0 {
			stack, deferred = deferred, nil
		}
		name := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		absolute := filepath.Join(s.dir, name)
		var stat unix.Stat_t
		switch err := unix.Lstat(absolute, &stat); {
		case s.ctx.Err() != nil:
			return TimedOut
		case errors.Is(err, unix.ENOENT) || absolute == s.home:
		case err != nil:
			reason = Unreadable
		case stat.Mode&unix.S_IFMT == unix.S_IFDIR:
			entries, err := os.ReadDir(absolute)
			if err != nil {
				reason = Unreadable
			}
			s.records = appendDirectoryRecord(s.records, name, directoryRecord{permissions: getPermissions(&stat), isEmpty: len(entries) == 0})
			for _, entry := range entries {
				if entry.IsDir() && IsGeneratedDirectory(entry.Name()) {
					deferred = append(deferred, path.Join(name, entry.Name()))
				} else {
					stack = append(stack, path.Join(name, entry.Name()))
				}
			}
		case stat.Mode&unix.S_IFMT == unix.S_IFREG || stat.Mode&unix.S_IFMT == unix.S_IFLNK:
			reason = cmp.Or(s.saveFile(name, &stat), reason)
		}
	}
	return reason
}

func (s *saver) saveFile(name string, stat *unix.Stat_t) OmissionReason {
	if stat.Size > s.remainingQuota {
		return OverQuota
	}
	file, mode, absolute := s.savedFiles[name], getFileMode(stat), filepath.Join(s.dir, name)
	var err error
	if mode == filemode.Symlink {
		var target string
		if target, err = os.Readlink(absolute); err == nil {
			file.id, err = s.writer.addObject(plumbing.BlobObject, []byte(target))
		}
	} else if file.stat != git.NewFileStat(stat) || !s.writer.hasObject(file.id) {
		file.id, file.stat, err = s.writer.addFile(s.ctx, absolute)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && !paths.Exists(absolute):
		return ""
	case err != nil && s.ctx.Err() != nil:
		return TimedOut
	case err != nil:
		return Unreadable
	case file.stat.IsStableAt(s.startTime):
		s.files[name] = file
	}
	s.remainingQuota -= stat.Size
	s.fileCount++
	s.records = appendPrivateRecord(s.records, name, FileVersion{Mode: mode, ID: file.id.String(), Permissions: getPermissions(stat)})
	return ""
}

// addFile stores the bytes of a regular file.
func (w *objectWriter) addFile(ctx context.Context, path string) (id git.ObjectID, fileStat git.FileStat, err error) {
	file, err := openFileAt(unix.AT_FDCWD, path)
	if err != nil {
		return "", fileStat, err
	}
	defer func() { _ = file.Close() }()
	var stat unix.Stat_t
	if err = unix.Fstat(int(file.Fd()), &stat); err == nil {
		id, err = w.addBlobFromReader(ctx, file, stat.Size)
	}
	return id, git.NewFileStat(&stat), err
}
