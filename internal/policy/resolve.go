package policy

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/placement"
)

// Applied holds the API's objects, with defaults. Without a daemon it is the zero value.
type Applied struct {
	Policies []v1alpha1.Policy
	// Workspaces are those of this host. They supply the labels for a workspaceSelector.
	Workspaces []v1alpha1.Workspace
}

var consentCache consent.Cache

// Resolve returns the policy in force in dir, and never nil. It rereads the consent file and the .ward files, so a
// change applies at once, and parses only content that it has not seen. It is safe for concurrent use.
func Resolve(wardHome home.Dir, dir string, applied Applied) *Effective {
	grants, consentErr := consentCache.Read(wardHome)
	dir, dirErr := filepath.Abs(dir)
	dir = paths.ResolveSymlinks(dir)
	m := merger{Effective: &Effective{Root: findRoot(wardHome, dir, grants)}, errs: []error{consentErr, dirErr}}
	m.setScopeDirectory(dir, applied.Workspaces)
	m.addProject(wardHome, grants)
	m.addAppliedPolicies(applied.Policies, grants)
	// A check that one Policy may run is not pending for another.
	m.PendingChecks = slices.DeleteFunc(m.PendingChecks, func(check Check) bool { return containsCheck(m.Checks, check) })
	m.Err = errors.Join(m.errs...)
	return m.Effective
}

// ResolveFiles returns the policy that files, such as Project.Files or those of a commit, would put in force in root if
// they were allowed. It reads no consent, and does not set Project.
func ResolveFiles(root string, files map[string]string) *Effective {
	version := parseManifests(files)
	m := merger{Effective: &Effective{Root: root}, errs: []error{version.err}}
	m.setScopeDirectory(root, nil)
	m.addManifests(version, time.Time{})
	m.Err = errors.Join(m.errs...)
	return m.Effective
}

// merger builds an Effective.
type merger struct {
	*Effective
	// workspaces have the fields that a Scope is matched with.
	workspaces []v1alpha1.Workspace
	errs       []error
}

// setScopeDirectory makes scopes match dir and, in a linked worktree, its counterpart in the main worktree.
// An agent therefore does not leave a Policy's scope by adding a worktree.
func (m *merger) setScopeDirectory(dir string, known []v1alpha1.Workspace) {
	for _, path := range slices.Compact([]string{dir, git.MapToMainWorktree(dir)}) {
		workspace := v1alpha1.Workspace{Spec: v1alpha1.WorkspaceSpec{Path: path}}
		if index := slices.IndexFunc(known, func(w v1alpha1.Workspace) bool { return w.Spec.Path == path }); index >= 0 {
			workspace.Labels = known[index].Labels
		}
		m.workspaces = append(m.workspaces, workspace)
	}
}

func (m *merger) addProject(wardHome home.Dir, grants consent.Grants) {
	files, readErr := readProjectFiles(wardHome, m.Root)
	repository := FindRepository(m.Root)
	grant := grants.FindProject(repository)
	current := parseManifests(files)
	m.Project = Project{
		State: getProjectState(files, readErr, grant), Repository: repository, Files: files, Digest: current.digest,
		Err: errors.Join(readErr, current.err),
	}
	m.errs = append(m.errs, m.Project.Err)
	if grant != nil {
		allowed := current
		if m.Project.State != ProjectAllowed {
			allowed = parseManifests(grant.Files)
		}
		m.addManifests(allowed, grant.AllowedAt)
	}
	if !m.Project.NeedsConsent() {
		return
	}
	for _, policy := range current.policies {
		if m.isApplicable(policy.Policy) {
			m.addProtectedPaths(policy.Spec.ProtectedPaths)
			m.PendingChecks = append(m.PendingChecks, ListChecks(policy.Policy, policy.file)...)
		}
	}
}

// addManifests puts a version of a project in force.
func (m *merger) addManifests(version *manifests, allowedAt time.Time) {
	m.Skills = version.skills
	for _, advisor := range version.advisors {
		advisor.AllowedAt = metav1.NewTime(allowedAt)
		m.Advisors = append(m.Advisors, advisor)
	}
	for _, policy := range version.policies {
		if m.isApplicable(policy.Policy) {
			m.addPolicy(policy, func(Check) bool { return true })
		}
	}
}

func (m *merger) addAppliedPolicies(policies []v1alpha1.Policy, grants consent.Grants) {
	var applicable []*v1alpha1.Policy
	for index := range policies {
		if m.isApplicable(&policies[index]) {
			applicable = append(applicable, &policies[index])
		}
	}
	slices.SortFunc(applicable, func(a, b *v1alpha1.Policy) int { return cmp.Compare(a.Name, b.Name) })
	for _, policy := range applicable {
		m.errs = append(m.errs, Validate(&policy.Spec, func(field, reason string) error {
			return fmt.Errorf("Policy %s: %s: %s", policy.Name, field, reason)
		}))
		m.addPolicy(declaredPolicy{Policy: policy}, func(check Check) bool { return grants.AllowsCheck(policy.Name, check.Digest) })
	}
}

func (m *merger) isApplicable(policy *v1alpha1.Policy) bool {
	if len(policy.Spec.Remotes) > 0 && m.workspaces[0].Status.Git == nil {
		remote, err := git.ReadRemoteName(m.Root)
		m.errs = append(m.errs, err)
		for index := range m.workspaces {
			m.workspaces[index].Status.Git = &v1alpha1.GitState{Remote: remote}
		}
	}
	isDisabled := func(w v1alpha1.Workspace) bool { return placement.Matches(policy.Spec.DisabledWorkspaces, w.Spec.Path) }
	isSelected := func(w v1alpha1.Workspace) bool { return placement.IsInScope(policy.Spec.Scope, &w) }
	return !policy.Spec.Suspend && !slices.ContainsFunc(m.workspaces, isDisabled) && slices.ContainsFunc(m.workspaces, isSelected)
}

func (m *merger) addPolicy(policy declaredPolicy, isAllowed func(Check) bool) {
	for _, check := range ListChecks(policy.Policy, policy.file) {
		switch {
		case !isAllowed(check):
			m.PendingChecks = append(m.PendingChecks, check)
		case !containsCheck(m.Checks, check):
			for slices.ContainsFunc(m.Checks, func(other Check) bool { return other.Name == check.Name }) {
				check.Name = policy.Name + "/" + check.Name
			}
			m.Checks = append(m.Checks, check)
		}
	}
	m.addProtectedPaths(policy.Spec.ProtectedPaths)
	m.DisabledRules = append(m.DisabledRules, policy.Spec.Rules.Disabled...)
	m.AllowedCommands = append(m.AllowedCommands, policy.Spec.Rules.AllowedCommands...)
	if text := policy.Spec.Guidance; text != "" && !slices.ContainsFunc(m.Guidance, func(g Guidance) bool { return g.Text == text }) {
		m.Guidance = append(m.Guidance, Guidance{Source{policy.Name, policy.file}, policy.Spec.Guidance})
	}
}

func (m *merger) addProtectedPaths(patterns v1alpha1.PathPatterns) {
	if len(patterns) > 0 {
		m.ProtectedPaths = append(m.ProtectedPaths, patterns)
	}
}

func containsCheck(checks []Check, check Check) bool {
	return slices.ContainsFunc(checks, func(other Check) bool { return other.Digest == check.Digest })
}

// AllowProject records consent to project.Files in grants, in place of any earlier version. Without files it revokes the consent.
func AllowProject(grants *consent.Grants, project Project) error {
	if project.Err != nil {
		return project.Err
	}
	grants.Projects = slices.DeleteFunc(grants.Projects, func(p consent.Project) bool { return p.Directory == project.Repository })
	if len(project.Files) > 0 {
		grants.Projects = append(grants.Projects, consent.Project{Directory: project.Repository, Files: project.Files, AllowedAt: time.Now().UTC().Truncate(time.Second)})
	}
	return nil
}
