package restore

import (
	"context"
	"errors"
	"path/filepath"
	"sync"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/git/ignore"
	"wardcouncil.io/ward/internal/paths"
)

// settings are the inputs of a point other than the directory's own files and the index.
type settings struct {
	// repo has only a Root for a directory that is outside any repository or is ignored.
	repo        *git.Repository
	repoIDSize  int
	conversions conversionRules
	// excludeFiles are the ignore files that apply to the whole worktree, in order of increasing precedence.
	excludeFiles []string
	ignoreCase   bool
	dependencies git.Dependencies
}

func (s *settings) isRepository() bool { return s.repo.GitDir != "" }

// getWorktreeName returns the name of a linked worktree, or "" for the main worktree.
func (s *settings) getWorktreeName() string {
	if s.repo.GitDir == s.repo.CommonDir {
		return ""
	}
	return filepath.Base(s.repo.GitDir)
}

func readSettings(ctx context.Context, dir string) (*settings, error) {
	var repo *git.Repository
	var config git.Config
	var repoErr, configErr error
	var group sync.WaitGroup
	group.Go(func() { config, configErr = git.ReadConfig(ctx, git.Runner{Dir: dir}) })
	repo, repoErr = git.FindRepository(ctx, dir)
	// Git fails in a linked worktree whose repository was deleted, which is now a plain directory.
	if group.Wait(); repo == nil && configErr != nil {
		config, configErr = git.ReadConfig(ctx, git.Runner{Dir: "/"})
	}
	if err := errors.Join(repoErr, configErr); err != nil {
		return nil, err
	}
	// In a repository that ignores dir, every file would be private.
	if repo != nil && repo.Root != dir {
		matcher, err := ignore.Open(filepath.Dir(dir), new(git.TrackedPathCache))
		if err != nil {
			return nil, err
		}
		if matcher.IsIgnored(filepath.Base(dir), true) {
			repo = nil
		}
	}
	s := &settings{repo: repo, ignoreCase: config.GetBool("core.ignorecase", false), dependencies: git.Dependencies{}}
	if repo == nil {
		s.repo = &git.Repository{Root: dir}
	} else {
		s.repoIDSize = config.IDSize()
	}
	s.excludeFiles = config.ListExcludeFiles(s.repo)
	s.dependencies.Add(config.ListSourceFiles(s.repo)...)
	s.dependencies.Add(s.excludeFiles...)
	if config.GetBool("core.autocrlf", false) {
		s.conversions = s.conversions.addAttributes("* text", "")
	}
	for _, path := range config.ListAttributeFiles(s.repo) {
		s.conversions = s.conversions.addAttributes(git.ReadFile(path, 0), "")
	}
	for _, ancestor := range paths.ListAncestors(dir) {
		s.dependencies.Add(filepath.Join(ancestor, ".git", "config"))
		if ancestor != dir {
			s.dependencies.Add(filepath.Join(ancestor, ignoreFile))
		}
		if ancestor == s.repo.Root && s.isRepository() {
			break
		}
	}
	return s, nil
}
