package consent

import (
	"slices"
	"time"
)

// Project is the allowed version of a repository's .ward files. It stays in force whatever happens to the files.
type Project struct {
	// Directory is the repository's main worktree, without symlinks. The grant covers all of its worktrees.
	Directory string `json:"directory"`
	// Files maps each path, such as .ward/policy.yaml, to its text.
	Files map[string]string `json:"files"`
	// AllowedAt has a resolution of one second.
	AllowedAt time.Time `json:"allowedAt"`
}

// Check is an allowed check of a Policy in the API.
type Check struct {
	Policy string `json:"policy"`
	Name   string `json:"name"`
	// Run is only for display. Digest decides, and covers the command and its confinement.
	Run    string `json:"run"`
	Digest string `json:"digest"`
}

// FindProject returns the grant for the repository at directory, or nil.
func (g Grants) FindProject(directory string) *Project {
	if index := slices.IndexFunc(g.Projects, func(p Project) bool { return p.Directory == directory }); index >= 0 {
		return &g.Projects[index]
	}
	return nil
}

// AllowsCheck reports whether the check with digest may run for the Policy named policy.
func (g Grants) AllowsCheck(policy, digest string) bool {
	return slices.ContainsFunc(g.Checks, func(c Check) bool { return c.Policy == policy && c.Digest == digest })
}
