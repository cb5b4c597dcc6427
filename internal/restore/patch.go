package restore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	unified "github.com/go-git/go-git/v5/plumbing/format/diff"
	"github.com/go-git/go-git/v5/utils/diff"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/textutil"
)

const (
	maxPatchedFileSize = 1 << 20
	// minPatchBytes is the minimum useful size of one file's patch.
	minPatchBytes   = 400
	maxPatchedFiles = 50
	diffTimeout     = 200 * time.Millisecond
)

// FormatPatch formats changes as a unified diff of about limit bytes in total. Each version is masked in full before
// the comparison, because a hunk may contain too little of a secret to detect it. Private changes are skipped.
// mask gets an empty path for a file header.
func (c *Comparison) FormatPatch(ctx context.Context, changes []Change, mask func(path, text string) string, limit int) (string, error) {
	changes = excludePrivate(changes)
	shown := changes[:min(len(changes), maxPatchedFiles, max(1, limit/minPatchBytes))]
	contents, err := c.readBlobs(ctx, shown, maxPatchedFileSize)
	if err != nil {
		return "", err
	}
	patches, order := make([]string, len(shown)), make([]int, len(shown))
	for i, change := range shown {
		patches[i], order[i] = mask("", change.formatHeader())+change.formatHunks(contents, mask), i
	}
	// The budget that short patches do not use goes to longer ones.
	slices.SortFunc(order, func(a, b int) int { return len(patches[a]) - len(patches[b]) })
	for done, i := range order {
		patches[i] = strings.TrimSuffix(textutil.TruncateMiddle(patches[i], max(limit/(len(order)-done), minPatchBytes/2)), "\n")
		limit -= len(patches[i]) + 1
	}
	if rest := len(changes) - len(shown); rest > 0 {
		patches = append(patches, fmt.Sprintf("[%d more files differ]", rest))
	}
	return strings.Join(patches, "\n"), ctx.Err()
}

func excludePrivate(changes []Change) []Change {
	return slices.DeleteFunc(slices.Clone(changes), func(change Change) bool { return change.Private || change.Unheld })
}

var errTooLarge = errors.New("content exceeds the size limit")

// limitedBuffer fails instead of growing beyond limit bytes.
type limitedBuffer struct {
	content []byte
	limit   int
}

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if len(b.content)+len(data) > b.limit {
		return 0, errTooLarge
	}
	b.content = append(b.content, data...)
	return len(data), nil
}

// readBlobs returns the content of each readable file version of at most limit bytes, by object ID.
func (c *Comparison) readBlobs(ctx context.Context, changes []Change, limit int) (map[string]string, error) {
	contents := map[string]string{}
	for side, point := range []Point{c.From, c.To} {
		reader := point.root.store.newObjectReader(ctx)
		defer reader.close()
		for _, change := range changes {
			version, buffer := [...]FileVersion{change.Before, change.After}[side], &limitedBuffer{limit: limit}
			if err := reader.copyObject(buffer, version.ID); err == nil {
				contents[version.ID] = string(buffer.content)
			} else if !errors.Is(err, errTooLarge) && !isObjectLost(err) {
				return nil, err
			}
		}
	}
	return contents, nil
}

// WritePatch writes git's unmasked patch of c.Changes, for the owner of the files. Private changes are skipped.
func (c *Comparison) WritePatch(ctx context.Context, out io.Writer, options ...string) error {
	from, to := c.From.root.store, c.To.root.store
	if from.idSize != to.idSize {
		return fmt.Errorf("cannot write a patch between restore points in the object formats %s and %s", getObjectFormat(from.idSize), getObjectFormat(to.idSize))
	}
	scratchDir, err := os.MkdirTemp("", "ward-objects-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratchDir) }()
	scratch := newStore(scratchDir, from.idSize)
	if err := scratch.initialize(); err != nil {
		return err
	}
	writer, args := scratch.newObjectWriter(), slices.Concat([]string{"diff-tree", "-r", "--no-ext-diff", "--no-textconv"}, options)
	for side := range 2 {
		versions := map[string]FileVersion{}
		for _, change := range excludePrivate(c.Changes) {
			if version := [...]FileVersion{change.Before, change.After}[side]; version.Mode != filemode.Empty {
				versions[change.Path] = version
			}
		}
		id, err := writer.addTree(versions)
		if err = errors.Join(err, writer.close()); err != nil {
			return err
		}
		args = append(args, id.String())
	}
	cmd := addAlternates(scratch.Runner, from.getPath("objects"), to.getPath("objects")).Command(ctx, args...)
	var stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = out, &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("git diff-tree: %w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil
}

// addTree writes a tree of the given files, and its subtrees.
func (w *objectWriter) addTree(versions map[string]FileVersion) (git.ObjectID, error) {
	var nodes []*node
	subtrees := map[string]map[string]FileVersion{}
	for path, version := range versions {
		if name, rest, isNested := strings.Cut(path, "/"); !isNested {
			nodes = append(nodes, &node{name: name, mode: version.Mode, id: git.ParseObjectID(version.ID)})
		} else if subtrees[name] == nil {
			subtrees[name] = map[string]FileVersion{rest: version}
		} else {
			subtrees[name][rest] = version
		}
	}
	for name, subtree := range subtrees {
		id, err := w.addTree(subtree)
		if err != nil {
			return "", err
		}
		nodes = append(nodes, &node{name: name, mode: filemode.Dir, id: id})
	}
	var tree []byte
	for _, n := range slices.SortedFunc(slices.Values(nodes), compareNodes) {
		tree = appendEntry(tree, n.mode, n.name, n.id)
	}
	return w.addObject(plumbing.TreeObject, tree)
}

func (c Change) formatHeader() string {
	name := func(side string, v FileVersion) string {
		if v.Mode == filemode.Empty {
			return "/dev/null"
		} else if quoted := strconv.Quote(side + c.Path); quoted[1:len(quoted)-1] != side+c.Path {
			return quoted
		}
		return side + c.Path
	}
	heading := fmt.Sprintf("--- %s\n+++ %s\n", name("a/", c.Before), name("b/", c.After))
	if before, after := c.Before.Permissions, c.After.Permissions; c.Status == Modified && c.Before.Mode != c.After.Mode {
		heading += fmt.Sprintf("[mode %o became %o]\n", uint32(c.Before.Mode), uint32(c.After.Mode))
	} else if before != after && before != 0 && after != 0 {
		heading += fmt.Sprintf("[permissions %o became %o]\n", uint32(before), uint32(after))
	}
	return heading
}

func (c Change) formatHunks(contents map[string]string, mask func(path, text string) string) string {
	var texts [2]string
	for i, v := range []FileVersion{c.Before, c.After} {
		text, read := contents[v.ID]
		switch {
		case v.Mode == filemode.Submodule:
			return "[a submodule]"
		case v.Mode != filemode.Empty && !read:
			return "[too large to show]"
		case strings.ContainsRune(text, 0):
			return "[binary]"
		}
		texts[i] = mask(c.Path, strings.ToValidUTF8(text, "\uFFFD"))
	}
	var patch filePatch
	for _, part := range diff.DoWithTimeout(texts[0], texts[1], diffTimeout) {
		patch = append(patch, chunk{part.Text, [...]unified.Operation{unified.Delete, unified.Equal, unified.Add}[part.Type+1]})
	}
	var out strings.Builder
	_ = unified.NewUnifiedEncoder(&out, unified.DefaultContextLines).Encode(patch) // a Builder does not fail
	if _, hunks, found := strings.Cut(out.String(), "\n@@"); found {
		return "@@" + hunks
	} else if c.Status == Modified && c.Before.ID != c.After.ID {
		return "[only masked text differs]"
	}
	return ""
}

// filePatch passes one file's chunks to go-git's encoder. It also implements unified.File, without a path: only hunks are used.
type filePatch []unified.Chunk

func (p filePatch) FilePatches() []unified.FilePatch { return []unified.FilePatch{p} }
func (p filePatch) Message() string                  { return "" }
func (p filePatch) IsBinary() bool                   { return false }
func (p filePatch) Files() (from, to unified.File)   { return p, p }
func (p filePatch) Chunks() []unified.Chunk          { return p }
func (p filePatch) Hash() plumbing.Hash              { return plumbing.ZeroHash }
func (p filePatch) Mode() filemode.FileMode          { return filemode.Regular }
func (p filePatch) Path() string                     { return "" }

type chunk struct {
	text      string
	operation unified.Operation
}

func (c chunk) Content() string         { return c.text }
func (c chunk) Type() unified.Operation { return c.operation }
