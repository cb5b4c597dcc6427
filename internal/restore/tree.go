package restore

import (
	"cmp"
	"io/fs"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/git/ignore"
)

// trackingState is a file's relation to git.
type trackingState uint8

const (
	tracked trackingState = iota
	untracked
	ignored
)

// node is a directory entry as of the last point.
type node struct {
	name        string
	mode        fileMode
	permissions fs.FileMode
	// id is empty if the point does not contain the entry.
	id git.ObjectID
	// stat is zero if matching metadata would not prove that the content is unchanged (git's "racily clean" case).
	stat git.FileStat
	// size is that of a file. For an omitted directory it is a lower bound.
	size int64
	// omissionReason is set if the point omits the entry's content.
	omissionReason OmissionReason
	directory      *directoryNode
	state          trackingState
	// isPrivate is true if only the manifest may name the entry.
	isPrivate bool
}

// getUntrackedBytes returns what n, which may be nil, takes of the quota.
func (n *node) getUntrackedBytes() int64 {
	if n == nil || n.id == "" || n.state == tracked {
		return 0
	}
	return n.size
}

// getIgnoredBytes returns what n, which may be nil, takes of the quota for ignored files.
func (n *node) getIgnoredBytes() int64 {
	if n == nil || n.id == "" || n.state != ignored {
		return 0
	}
	return max(n.size, minIgnoredFileCost)
}

// directoryNode is a directory as of the last point, and its pending changes.
type directoryNode struct {
	parent *directoryNode
	name   string
	// path is relative to the worktree root, with a trailing slash unless it is empty.
	path string
	// nodes are in the order of a tree object.
	nodes   []*node
	matcher *ignore.Matcher
	// conversions is set only by the first scan.
	conversions conversionRules
	// isIgnored is true if git ignores the whole directory. If isGenerated or isCrowded is, its ignored files are omitted.
	isIgnored, isGenerated, isCrowded bool
	// watchDescriptor is zero if the directory is not watched.
	watchDescriptor int32

	pending map[string]scanDepth
	// visited is true if the following aggregates must be recomputed.
	visited bool

	id                           git.ObjectID
	untrackedBytes, ignoredBytes int64
	omitted                      Omissions
	// records are the manifest records of all descendants.
	records []byte
}

// scanDepth specifies how the next scan examines an entry.
type scanDepth uint8

const (
	// scanStat relies on a file's cached stat, and on a directory's cached entries.
	scanStat scanDepth = iota + 1
	// scanContent reads a file, and lists a directory recursively.
	scanContent
)

// markPending schedules the entry name for the next scan.
func (f *directoryNode) markPending(name string, depth scanDepth) {
	for ; f != nil && f.pending[name] < depth; f, name, depth = f.parent, f.name, scanStat {
		if f.pending == nil {
			f.pending = map[string]scanDepth{}
		}
		f.pending[name] = depth
	}
}

// markPathPending marks the entry at a relative path, or else its first component that is not a known directory.
func (f *directoryNode) markPathPending(path string) {
	name, rest, nested := strings.Cut(path, "/")
	if child := f.findNode(name); nested && child != nil && child.directory != nil {
		child.directory.markPathPending(rest)
		return
	}
	f.markPending(name, scanStat)
}

// invalidateFile makes the next scan read and store the file at a relative path, if it has the blob id.
func (f *directoryNode) invalidateFile(path string, id git.ObjectID) {
	name, rest, nested := strings.Cut(path, "/")
	if n := f.findNode(name); n != nil && nested && n.directory != nil {
		n.directory.invalidateFile(rest, id)
	} else if n != nil && !nested && n.id == id {
		n.id, n.stat = "", git.FileStat{}
		f.markPending(name, scanContent)
	}
}

// compareNodes implements git's tree order, in which a directory name has a trailing slash.
func compareNodes(a, b *node) int {
	shared := min(len(a.name), len(b.name))
	if order := strings.Compare(a.name[:shared], b.name[:shared]); order != 0 {
		return order
	}
	return cmp.Compare(a.byteAt(shared), b.byteAt(shared))
}

func (n *node) byteAt(i int) byte {
	if i < len(n.name) {
		return n.name[i]
	} else if n.mode == filemode.Dir {
		return '/'
	}
	return 0
}

func (f *directoryNode) findIndex(name string) (int, bool) {
	for _, mode := range [...]fileMode{filemode.Regular, filemode.Dir} {
		key := node{name: name, mode: mode}
		if i, found := sort.Find(len(f.nodes), func(i int) int { return compareNodes(&key, f.nodes[i]) }); found {
			return i, true
		}
	}
	return 0, false
}

func (f *directoryNode) findNode(name string) *node {
	if i, found := f.findIndex(name); found {
		return f.nodes[i]
	}
	return nil
}

// replaceNodes sets the entry for each of names, and returns the removed subdirectories. A nil node deletes the entry.
func (f *directoryNode) replaceNodes(names []string, nodes []*node) (removed []*directoryNode) {
	added := make([]*node, 0, len(names))
	var removedIndexes []int
	for i, name := range names {
		index, found := f.findIndex(name)
		if found && f.nodes[index].directory != nil && (nodes[i] == nil || nodes[i].directory != f.nodes[index].directory) {
			removed = append(removed, f.nodes[index].directory)
		}
		if found && nodes[i] != nil && compareNodes(f.nodes[index], nodes[i]) == 0 {
			f.nodes[index] = nodes[i]
			continue
		}
		if found {
			removedIndexes = append(removedIndexes, index)
		}
		if nodes[i] != nil {
			added = append(added, nodes[i])
		}
	}
	for _, index := range removedIndexes {
		f.nodes[index] = nil
	}
	if len(removedIndexes) > 0 {
		f.nodes = slices.DeleteFunc(f.nodes, func(n *node) bool { return n == nil })
	}
	slices.SortFunc(added, compareNodes)
	// Merging from the end moves each entry at most once.
	end := len(f.nodes)
	f.nodes = append(f.nodes, added...)
	for i, n := range slices.Backward(added) {
		index, _ := slices.BinarySearchFunc(f.nodes[:end], n, compareNodes)
		copy(f.nodes[index+i+1:], f.nodes[index:end])
		f.nodes[index+i], end = n, index
	}
	return removed
}

func appendEntry(tree []byte, mode fileMode, name string, id git.ObjectID) []byte {
	if mode == filemode.Regular {
		tree = append(tree, "100644"...)
	} else {
		tree = strconv.AppendUint(tree, uint64(mode), 8)
	}
	return append(append(append(append(tree, ' '), name...), 0), id...)
}

// writeTrees writes the trees of the visited directories. An empty directory has no id.
func (s *scan) writeTrees(f *directoryNode) error {
	if !f.visited {
		return nil
	}
	for _, n := range f.nodes {
		if n.directory != nil {
			if err := s.writeTrees(n.directory); err != nil {
				return err
			}
		}
	}
	f.visited, f.untrackedBytes, f.ignoredBytes, f.omitted, f.records = false, 0, 0, Omissions{}, f.records[:0]
	tree := s.treeBuffer[:0]
	for _, n := range f.nodes {
		if child := n.directory; child != nil {
			n.id, f.untrackedBytes, f.ignoredBytes = child.id, f.untrackedBytes+child.untrackedBytes, f.ignoredBytes+child.ignoredBytes
			f.records = append(f.records, child.records...)
			f.omitted.merge(child.omitted)
		}
		isInTree := n.id != "" && !n.isPrivate
		if isInTree {
			tree = appendEntry(tree, n.mode, n.name, n.id)
		}
		if !isInTree || n.omissionReason != "" || n.permissions != s.defaults.find(n.mode) {
			f.addRecord(f.path[len(s.root.path):]+n.name, n)
		}
		f.untrackedBytes, f.ignoredBytes = f.untrackedBytes+n.getUntrackedBytes(), f.ignoredBytes+n.getIgnoredBytes()
	}
	before := f.id
	if s.treeBuffer, f.id = tree, ""; len(tree) == 0 {
		return nil
	}
	if f.id = s.hashObject(plumbing.TreeObject, tree); f.id == before || s.canBorrow && s.index.CachedTrees[f.id] {
		return nil
	}
	return s.writer.writeObject(f.id, plumbing.TreeObject, tree)
}

// addRecord records what a tree cannot express of the entry n at path.
func (f *directoryNode) addRecord(path string, n *node) {
	switch {
	case n.omissionReason != "":
		isDirectory := n.mode == filemode.Dir || n.mode == filemode.Submodule
		f.records = appendUnheldRecord(f.records, UnheldPath{Path: path, Reason: n.omissionReason, IsDirectory: isDirectory, Size: n.size})
		if !n.isPrivate {
			f.omitted.merge(Omissions{Count: 1, Named: []Omission{{Path: path, Reason: n.omissionReason}}})
		}
	case n.directory != nil:
		f.records = appendDirectoryRecord(f.records, path, directoryRecord{permissions: n.permissions, isEmpty: len(n.directory.nodes) == 0})
	case n.isPrivate:
		f.records = appendPrivateRecord(f.records, path, FileVersion{Mode: n.mode, ID: n.id.String(), Permissions: n.permissions})
	default:
		f.records = appendPermissionsRecord(f.records, path, n.permissions)
	}
}

// computeDefaultPermissions returns the most frequent permissions of each class under f. A class without entries gets
// those that the umask implies, judging by the permissions of the directory itself.
func (f *directoryNode) computeDefaultPermissions(own fs.FileMode) defaultPermissions {
	defaults := defaultPermissions{own & 0o666, own, own}
	var counts [len(defaults)][fs.ModePerm + 1]int
	var visit func(*directoryNode)
	visit = func(f *directoryNode) {
		for _, n := range f.nodes {
			if class, hasPermissions := getPermissionClass(n.mode); hasPermissions && n.omissionReason == "" && !n.isPrivate {
				if counts[class][n.permissions]++; counts[class][n.permissions] > counts[class][defaults[class]] {
					defaults[class] = n.permissions
				}
			}
			if n.directory != nil {
				visit(n.directory)
			}
		}
	}
	visit(f)
	return defaults
}
