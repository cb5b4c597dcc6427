// Package consent stores what a machine's owner has allowed: which workspaces reach a cluster, and which
// commands, checks and signed-in programs Ward may run. Only `ward allow` adds a grant. No API object or socket call can.
package consent

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
)

// Grants is all that the owner has allowed. The zero value allows nothing.
type Grants struct {
	// Directories are shared with all that is under them. They are absolute, and hold no symlink.
	Directories []string `json:"folders,omitempty"`
	// Remotes share a repository's clones, as in github.com/acme/shop, or all under a prefix, as in github.com/acme.
	Remotes []string `json:"remotes,omitempty"`
	// Outcomes are the entries of Directories and Remotes that were granted with the notice that the team keeps outcomes
	// after a revocation. The other entries share no outcomes.
	Outcomes []string `json:"outcomes,omitempty"`
	// FindingText are the directories whose shared sessions also show the text of their findings to the team.
	FindingText []string  `json:"findings,omitempty"`
	Commands    []Command `json:"commands,omitempty"`
	// Providers are the Model providers, such as claude-cli, that may run the owner's signed-in program.
	Providers []string `json:"providers,omitempty"`
	// Projects are the repositories whose .ward files are in force.
	Projects []Project `json:"projects,omitempty"`
	// Checks are those of the API's Policies that may run.
	Checks []Check `json:"checks,omitempty"`
}

// Command is a program with all that decides what it does. A change in any part needs new consent.
type Command struct {
	Program string   `json:"program"`
	Args    []string `json:"args,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	// Env holds each variable's value or, for a secret, where it is read from.
	Env map[string]string `json:"env,omitempty"`
}

// ID names the command in `ward allow`.
func (c Command) ID() string { return c.computeDigest()[:12] }

func (c Command) computeDigest() string {
	text, _ := json.Marshal(c) // strings always encode, and a map's keys are sorted
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// AllowsCommand reports whether exactly this command is allowed.
func (g Grants) AllowsCommand(command Command) bool {
	return slices.ContainsFunc(g.Commands, func(allowed Command) bool { return allowed.computeDigest() == command.computeDigest() })
}

// AllowsProvider reports whether advisors may use the owner's signed-in program through provider.
func (g Grants) AllowsProvider(provider string) bool { return slices.Contains(g.Providers, provider) }

// AllowsSharing reports whether a workspace may reach a cluster. dir holds no symlink, and remote may be empty.
func (g Grants) AllowsSharing(dir, remote string) bool {
	return hasPathPrefix(g.Directories, filepath.Clean(dir)) || hasPathPrefix(g.Remotes, remote)
}

// SelectOutcomeGrants returns the Directories and Remotes whose outcomes may reach a cluster.
func (g Grants) SelectOutcomeGrants() Grants {
	return Grants{Directories: intersect(g.Directories, g.Outcomes), Remotes: intersect(g.Remotes, g.Outcomes)}
}

// AllowsFindingText reports whether the team may read the findings of shared sessions in dir, which holds no symlink.
func (g Grants) AllowsFindingText(dir string) bool {
	return hasPathPrefix(g.FindingText, filepath.Clean(dir))
}

func hasPathPrefix(prefixes []string, path string) bool {
	return path != "" && slices.ContainsFunc(prefixes, func(prefix string) bool {
		return prefix != "" && strings.HasPrefix(path+"/", strings.TrimSuffix(prefix, "/")+"/")
	})
}
