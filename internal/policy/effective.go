// Package policy resolves what is in force in a directory: the Policies of the API and of the repository's .ward
// directory, as far as the user has allowed them.
package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/evidence/shell"
)

// Effective is the merged policy of one directory. The zero value requires nothing. Callers must not modify it.
type Effective struct {
	// Root is the directory in which checks start and to which path patterns are relative. It has no symlinks.
	Root string
	// Checks may run. Their names are unique.
	Checks []Check
	// PendingChecks are declared but lack consent, and must not run.
	PendingChecks []Check
	// ProtectedPaths has one entry for each Policy that sets any. Use IsProtected.
	ProtectedPaths  []v1alpha1.PathPatterns
	DisabledRules   []string
	AllowedCommands []string
	// Guidance is for advisors, and must not reach the agent.
	Guidance []Guidance
	// Advisors and Skills are those of the allowed version of the project.
	Advisors []v1alpha1.ProjectAdvisor
	Skills   []v1alpha1.Skill
	// Project describes the repository's .ward files.
	Project Project
	// Err joins the errors of the .ward files, of the API's Policies and of the consent file. The other fields are still usable.
	Err error
}

// Source identifies the Policy that declares something.
type Source struct {
	// Policy is the name of the Policy.
	Policy string `json:"policy"`
	// File is a path such as .ward/policy.yaml. It is empty for a Policy in the API.
	File string `json:"file,omitempty"`
}

// String returns the file, or else the kind and name.
func (s Source) String() string {
	if s.File != "" {
		return s.File
	}
	return "Policy " + s.Policy
}

// Guidance is one Policy's text for advisors.
type Guidance struct {
	Source Source
	Text   string
}

// Check is a declared check.
type Check struct {
	// Name is the declared name, or POLICY/NAME if an earlier Policy has a different check of that name.
	Name string
	Run  string
	// Paths is empty if every change concerns the check. Use MatchesPath.
	Paths   v1alpha1.PathPatterns
	Timeout time.Duration
	// Sandbox has the paths as declared.
	Sandbox v1alpha1.CheckSandbox
	Source  Source
	// Digest is the hexadecimal SHA-256 of Run, Paths, Timeout and Sandbox.
	Digest string
}

// ListChecks returns the checks of a defaulted Policy, which file declares. file is empty for a Policy in the API.
func ListChecks(policy *v1alpha1.Policy, file string) []Check {
	checks := make([]Check, len(policy.Spec.Checks))
	for index, spec := range policy.Spec.Checks {
		check := Check{Name: spec.Name, Run: spec.Run, Paths: spec.Paths, Sandbox: spec.Sandbox, Source: Source{policy.Name, file}}
		if spec.Timeout != nil {
			check.Timeout = spec.Timeout.Duration.Duration
		}
		spec.Name = ""
		check.Digest = computeDigest(spec)
		checks[index] = check
	}
	return checks
}

func computeDigest(value any) string {
	text, _ := json.Marshal(value) // the values are strings and API types, and a map's keys are sorted
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// MatchesPath reports whether a change of path concerns the check. path is relative to Root, with forward slashes.
// An invalid pattern matches every path, so that it cannot disable the check.
func (c Check) MatchesPath(path string) bool {
	isInvalid := func(pattern string) bool { return validatePathPattern(pattern) != nil }
	return len(c.Paths) == 0 || MatchPath(c.Paths, path) || slices.ContainsFunc(c.Paths, isInvalid)
}

// IsProtected reports whether any Policy protects path, which is relative to Root, with forward slashes.
func (e *Effective) IsProtected(path string) bool {
	return slices.ContainsFunc(e.ProtectedPaths, func(patterns v1alpha1.PathPatterns) bool { return MatchPath(patterns, path) })
}

// IsRuleDisabled reports whether findings of kind, such as loop, are disabled.
func (e *Effective) IsRuleDisabled(kind string) bool { return slices.Contains(e.DisabledRules, kind) }

// AllowsCommand reports whether command, one result of shell.Parse, is exempt from the rules.
func (e *Effective) AllowsCommand(command shell.Command) bool {
	return slices.ContainsFunc(e.AllowedCommands, func(pattern string) bool { return matchCommand(pattern, command) })
}
