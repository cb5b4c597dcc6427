package restore

import (
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// manifest is the part of a point that its tree does not have: permissions, private files and unheld paths. It is a
// blob that only the commit message names, so no git command that is given the commit prints a private file.
//
// The blob is a sequence of NUL-terminated records, each with space-separated fields, a tab and a path that is relative
// to the point's directory:
//
//	defaults FILE EXECUTABLE DIRECTORY   the usual permissions, in octal
//	permissions BITS                     a file in the tree with other permissions
//	directory BITS IS_EMPTY              a directory with other permissions, or that is not in the tree
//	private MODE BITS BLOB               a private file
//	unheld REASON IS_DIRECTORY SIZE      a path whose content the scan did not store
//	saved                                a path of Request.SavePaths that was saved in full
type manifest struct {
	defaults    defaultPermissions
	permissions map[string]fs.FileMode
	directories map[string]directoryRecord
	private     map[string]FileVersion
	unheld      map[string]UnheldPath
	saved       map[string]bool
}

type directoryRecord struct {
	permissions fs.FileMode
	isEmpty     bool
}

// defaultPermissions are indexed by getPermissionClass.
type defaultPermissions [3]fs.FileMode

func getPermissionClass(mode fileMode) (class int, hasPermissions bool) {
	switch mode {
	case filemode.Regular:
		return 0, true
	case filemode.Executable:
		return 1, true
	case filemode.Dir:
		return 2, true
	default:
		return 0, false
	}
}

// find returns zero for a mode that has no permissions.
func (d defaultPermissions) find(mode fileMode) fs.FileMode {
	if class, hasPermissions := getPermissionClass(mode); hasPermissions {
		return d[class]
	}
	return 0
}

// unheldCodes are the stored forms of the reasons.
var unheldCodes = map[OmissionReason]string{
	TooLarge: "tooLarge", OverQuota: "overQuota", Unreadable: "unreadable", InvalidName: "invalidName", Submodule: "submodule",
	NestedRepository: "nestedRepository", LargeIgnoredDirectory: "largeIgnoredDirectory", GitDirectory: "gitDirectory", Generated: "generated",
}

func appendDefaultsRecord(records []byte, d defaultPermissions) []byte {
	return fmt.Appendf(records, "defaults %o %o %o\t\x00", uint32(d[0]), uint32(d[1]), uint32(d[2]))
}

func appendPermissionsRecord(records []byte, path string, permissions fs.FileMode) []byte {
	return fmt.Appendf(records, "permissions %o\t%s\x00", uint32(permissions), path)
}

func appendDirectoryRecord(records []byte, path string, directory directoryRecord) []byte {
	return fmt.Appendf(records, "directory %o %t\t%s\x00", uint32(directory.permissions), directory.isEmpty, path)
}

func appendPrivateRecord(records []byte, path string, version FileVersion) []byte {
	return fmt.Appendf(records, "private %o %o %s\t%s\x00", uint32(version.Mode), uint32(version.Permissions), version.ID, path)
}

func appendUnheldRecord(records []byte, unheld UnheldPath) []byte {
	return fmt.Appendf(records, "unheld %s %t %d\t%s\x00", unheldCodes[unheld.Reason], unheld.IsDirectory, unheld.Size, unheld.Path)
}

func appendSavedRecord(records []byte, path string) []byte {
	return fmt.Appendf(records, "saved\t%s\x00", path)
}

// decodeManifest skips records of unknown kinds.
func decodeManifest(records string) *manifest {
	m := &manifest{
		permissions: map[string]fs.FileMode{}, directories: map[string]directoryRecord{}, private: map[string]FileVersion{},
		unheld: map[string]UnheldPath{}, saved: map[string]bool{},
	}
	reasons := map[string]OmissionReason{}
	for reason, code := range unheldCodes {
		reasons[code] = reason
	}
	for record := range strings.SplitSeq(records, "\x00") {
		header, path, _ := strings.Cut(record, "\t")
		var fields [4]string
		copy(fields[:], strings.Split(header, " "))
		parseOctal := func(index int) fs.FileMode {
			value, _ := strconv.ParseUint(fields[index], 8, 32) // the blob's ID guarantees its syntax
			return fs.FileMode(value)
		}
		switch fields[0] {
		case "defaults":
			m.defaults = defaultPermissions{parseOctal(1), parseOctal(2), parseOctal(3)}
		case "permissions":
			m.permissions[path] = parseOctal(1)
		case "directory":
			m.directories[path] = directoryRecord{permissions: parseOctal(1), isEmpty: fields[2] == "true"}
		case "private":
			m.private[path] = FileVersion{Mode: fileMode(parseOctal(1)), Permissions: parseOctal(2), ID: fields[3]}
		case "unheld":
			size, _ := strconv.ParseInt(fields[3], 10, 64)
			m.unheld[path] = UnheldPath{Path: path, Reason: reasons[fields[1]], IsDirectory: fields[2] == "true", Size: size}
		case "saved":
			m.saved[path] = true
		}
	}
	return m
}

// readManifest returns the point's manifest. For a point in the first format, it has only the omitted paths.
func (p Point) readManifest(reader *objectReader) (*manifest, error) {
	if p.manifestID != "" {
		records, err := reader.readObject(p.manifestID)
		return decodeManifest(string(records)), err
	}
	m := decodeManifest("")
	for _, omission := range p.Omitted.Named {
		m.unheld[omission.Path] = UnheldPath{Path: omission.Path, Reason: omission.Reason, IsDirectory: omission.Reason == Submodule || omission.Reason == NestedRepository}
	}
	return m, nil
}

// isUnheld reports whether name is an unheld path or is in an unheld directory, even if it was then saved.
func (m *manifest) isUnheld(name string) bool {
	for ancestor := name; ancestor != "." && ancestor != "/"; ancestor = path.Dir(ancestor) {
		if unheld, found := m.unheld[ancestor]; found && (unheld.IsDirectory || ancestor == name) {
			return true
		}
	}
	return false
}

// findSavedAncestor returns the saved path that is or contains name, or "".
func (m *manifest) findSavedAncestor(name string) string {
	for ancestor := name; ancestor != "." && ancestor != "/"; ancestor = path.Dir(ancestor) {
		if m.saved[ancestor] {
			return ancestor
		}
	}
	return ""
}
