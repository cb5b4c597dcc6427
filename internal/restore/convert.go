package restore

import (
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/paths"
)

// convertToExact replaces each blob of a filtered point with the bytes that it stands for: the working file if git
// would stage that as the blob, and otherwise what a checkout would write. If that fails, the ID becomes one that no
// store has. Files outside a sparse checkout are removed from versions.
func (v *view) convertToExact(versions map[string]FileVersion) error {
	if !v.point.isFiltered || len(versions) == 0 {
		return nil
	}
	repo, err := git.FindRepository(v.ctx, v.point.root.path)
	if err != nil || repo == nil || repo.Root != v.point.root.path {
		return err // the filters were lost with the repository's configuration
	}
	config, err := git.ReadConfig(v.ctx, repo.Runner)
	if err != nil || config.IDSize() != v.store.idSize {
		return err
	}
	index, err := git.ReadIndex(v.ctx, repo.Runner, filepath.Join(repo.GitDir, "index"), v.store.idSize)
	if err != nil {
		return err
	}
	// sources maps each name to a file with its exact bytes, or to "" if there is none yet.
	sources := map[string]string{}
	for name, version := range versions {
		staged := index.Entries.Find(0, v.rootPrefix+name)
		if staged != nil && staged.SkipWorktree && !paths.Exists(filepath.Join(repo.Root, staged.Path)) {
			delete(versions, name)
		} else if version.Mode.IsRegular() || version.Mode == filemode.Executable {
			sources[name] = ""
		}
	}
	v.findUnchangedFiles(repo, versions, sources)
	temporaryDirectory, err := os.MkdirTemp("", "ward-checkout-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(temporaryDirectory) }()
	if err := v.checkOutFiles(repo, versions, sources, temporaryDirectory); err != nil {
		return err
	}
	writer := v.store.newObjectWriter()
	for name, source := range sources {
		version := versions[name]
		if !matchesFile(source, version.ID) {
			id, _, err := writer.addFile(v.ctx, source)
			if err != nil {
				id = git.ObjectID(make([]byte, v.store.idSize))
			}
			version.ID = id.String()
		}
		versions[name] = version
	}
	return errors.Join(writer.close(), v.ctx.Err())
}

// findUnchangedFiles sets the source of each file whose working copy git would stage as its version.
func (v *view) findUnchangedFiles(repo *git.Repository, versions map[string]FileVersion, sources map[string]string) {
	var names []string
	var input strings.Builder
	for name := range sources {
		if info, err := os.Lstat(filepath.Join(repo.Root, v.rootPrefix+name)); err == nil && info.Mode().IsRegular() {
			names = append(names, name)
			input.WriteString(quotePathForGit(v.rootPrefix+name) + "\n")
		}
	}
	output, _ := repo.Run(v.ctx, input.String(), "hash-object", "--stdin-paths") // if a filter fails, all files are checked out
	for i, id := range strings.Fields(output) {
		if id == versions[names[i]].ID {
			sources[names[i]] = filepath.Join(repo.Root, v.rootPrefix+names[i])
		}
	}
}

// checkOutFiles writes the files that have no source under directory, with the repository's filters.
func (v *view) checkOutFiles(repo *git.Repository, versions map[string]FileVersion, sources map[string]string, directory string) error {
	entries, runner := map[string]FileVersion{}, addAlternates(repo.Runner, v.store.getPath("objects"))
	for name, source := range sources {
		if source == "" {
			entries[v.rootPrefix+name], sources[name] = versions[name], filepath.Join(directory, v.rootPrefix+name)
		}
	}
	requested := slices.Sorted(maps.Keys(entries))
	if len(requested) == 0 {
		return nil
	}
	prefix, attributes := directory+"/", map[string]FileVersion{}
	for _, name := range requested {
		for _, ancestor := range paths.ListAncestors(path.Dir(name)) {
			attributesPath := path.Join(ancestor, attributesFile)
			if entry, _ := v.findInTree(attributesPath); entry.Mode.IsRegular() { // the caller has read these trees
				attributes[attributesPath] = entry
			}
		}
	}
	for name, entry := range attributes {
		// Git prefers the worktree's attributes to the index's, so an empty worktree makes it use the point's.
		if entries[name] = entry; prefix != "" && !matchesFile(filepath.Join(repo.Root, name), entry.ID) {
			prefix, runner = "", runner.WithEnv("GIT_DIR="+repo.GitDir, "GIT_WORK_TREE="+directory)
			runner.Dir = directory
		}
	}
	var indexInfo strings.Builder
	for name, entry := range entries {
		indexInfo.WriteString(git.FormatIndexInfo(entry.Mode, entry.ID, name))
	}
	return runner.WithTemporaryIndex(v.ctx, indexInfo.String(), func(runner git.Runner, _ string) error {
		// Git exits at a file whose filter fails, so it is run again for the files after that one.
		for len(requested) > 0 && v.ctx.Err() == nil {
			_, _ = runner.Run(v.ctx, strings.Join(requested, "\x00"), "checkout-index", "--force", "--prefix="+prefix, "-z", "--stdin")
			requested = slices.DeleteFunc(requested, func(name string) bool { return paths.Exists(filepath.Join(directory, name)) })
			requested = requested[min(1, len(requested)):]
		}
		return v.ctx.Err()
	})
}
