// Package placement decides which advisors run in a workspace. The host and the manager both ask it, and so agree.
package placement

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/message"
)

// Why an advisor does not run in a workspace. These values are stored in its status; DescribeReason maps them for display.
const (
	CouncilOff   = "Ward is switched off"
	Suspended    = "off"
	DisabledHere = "disabled here"
	NotHere      = "not in this workspace"
	OverLimit    = "over the Council's maxAdvisors"
)

var reasonTemplates = map[string]message.Template0{
	CouncilOff:   message.PlacementCouncilOff,
	Suspended:    message.PlacementSuspended,
	DisabledHere: message.PlacementDisabled,
	NotHere:      message.PlacementOutOfScope,
	OverLimit:    message.PlacementOverLimit,
}

// DescribeReason returns the message for a value of Placement.Reason.
func DescribeReason(reason string) message.Message { return message.FromEnum(reasonTemplates, reason) }

// ComputePlacements returns the placement in workspace of each of advisors and of its project's Advisors, sorted by name.
func ComputePlacements(council v1alpha1.CouncilSpec, advisors []v1alpha1.Advisor, workspace *v1alpha1.Workspace) []v1alpha1.Placement {
	candidates := placeCandidates(council, advisors, workspace)
	placements := make([]v1alpha1.Placement, len(candidates))
	for i, c := range candidates {
		placements[i] = v1alpha1.Placement{Name: c.Name, Active: c.exclusionReason == "", Required: c.Spec.Required && c.exclusionReason == "", Reason: c.exclusionReason}
	}
	return placements
}

// ListOverLimit returns the names of the advisors that the Council's maxAdvisors excludes.
func ListOverLimit(placements []v1alpha1.Placement) (names []string) {
	for _, placement := range placements {
		if placement.Reason == OverLimit {
			names = append(names, placement.Name)
		}
	}
	return names
}

// ListActiveAdvisors returns the advisors that run in the workspace, in order of name.
func ListActiveAdvisors(council v1alpha1.CouncilSpec, advisors []v1alpha1.Advisor, workspace *v1alpha1.Workspace) []*v1alpha1.Advisor {
	var active []*v1alpha1.Advisor
	for _, c := range placeCandidates(council, advisors, workspace) {
		if c.exclusionReason == "" {
			active = append(active, c.Advisor)
		}
	}
	return active
}

// candidate is an advisor that may run in a workspace.
type candidate struct {
	*v1alpha1.Advisor
	isFromProject   bool
	exclusionReason string
}

// listCandidates returns advisors and the Advisors of the workspace's project. A project cannot replace
// one of advisors: its Advisor of the same name is used only where that one is out of scope.
func listCandidates(council v1alpha1.CouncilSpec, advisors []v1alpha1.Advisor, workspace *v1alpha1.Workspace) []candidate {
	var candidates []candidate
	for i := range advisors {
		candidates = append(candidates, candidate{&advisors[i], false, getExclusionReason(council, &advisors[i], workspace)})
	}
	for _, declared := range workspace.Status.ProjectAdvisors {
		advisor := &v1alpha1.Advisor{Spec: declared.Spec}
		advisor.Namespace, advisor.Name, advisor.CreationTimestamp = workspace.Namespace, declared.Name, declared.AllowedAt
		advisor.Spec.Required = false // a developer can write this status
		own := candidate{advisor, true, getExclusionReason(council, advisor, workspace)}
		if i := slices.IndexFunc(candidates, func(c candidate) bool { return c.Name == declared.Name }); i < 0 {
			candidates = append(candidates, own)
		} else if candidates[i].exclusionReason == NotHere {
			candidates[i] = own
		}
	}
	return candidates
}

// placeCandidates is listCandidates with council.MaxAdvisors applied, sorted by name.
func placeCandidates(council v1alpha1.CouncilSpec, advisors []v1alpha1.Advisor, workspace *v1alpha1.Workspace) []candidate {
	candidates := listCandidates(council, advisors, workspace)
	slices.SortFunc(candidates, func(a, b candidate) int { return comparePrecedence(a, b, workspace) })
	remainingSlots := council.MaxAdvisors
	for i, c := range candidates {
		if c.exclusionReason != "" {
			continue
		}
		if remainingSlots--; remainingSlots < 0 && !c.Spec.Required {
			candidates[i].exclusionReason = OverLimit
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.Name, b.Name) })
	return candidates
}

// comparePrecedence is negative if a gets a slot before b.
func comparePrecedence(a, b candidate, workspace *v1alpha1.Workspace) int {
	prefer := func(isPreferred func(candidate) bool) int {
		switch {
		case isPreferred(a) == isPreferred(b):
			return 0
		case isPreferred(a):
			return -1
		}
		return 1
	}
	isEnabled := func(c candidate) bool { return isEnabledIn(workspace, c.Name) }
	return cmp.Or(
		prefer(func(c candidate) bool {
			return c.Spec.Mode != v1alpha1.ModeShadow && c.Spec.Mode != v1alpha1.ModeEvaluate
		}),
		prefer(func(c candidate) bool { return c.Spec.Required }),
		prefer(func(c candidate) bool { return !c.isFromProject || isEnabled(c) }),
		cmp.Compare(b.Spec.Priority, a.Spec.Priority),
		prefer(isEnabled),
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		cmp.Compare(a.Name, b.Name),
	)
}

// Everyone is the wildcard in SessionSpec.Paused.
const Everyone = "*"

// IsPaused reports whether session asks to pause the advisor. A required advisor ignores that.
func IsPaused(session v1alpha1.SessionSpec, advisor string) bool {
	return slices.Contains(session.Paused, advisor) || slices.Contains(session.Paused, Everyone)
}

func getExclusionReason(council v1alpha1.CouncilSpec, advisor *v1alpha1.Advisor, workspace *v1alpha1.Workspace) string {
	spec := advisor.Spec
	switch {
	case !v1alpha1.IsEnabled(council.Enabled):
		return CouncilOff
	case spec.Suspend:
		return Suspended
	case !spec.Required && slices.Contains(workspace.Spec.Disable, advisor.Name):
		return DisabledHere
	case isEnabledIn(workspace, advisor.Name):
		return ""
	case !spec.Required && slices.Contains(getMainWorktree(workspace).Disable, advisor.Name), matchesPath(spec.DisabledWorkspaces, workspace):
		return DisabledHere
	case spec.Activation == v1alpha1.ActivationManual || !IsInScope(spec.Scope, workspace):
		return NotHere
	}
	return ""
}

// getMainWorktree returns what a linked worktree inherits. For any other workspace that is nothing.
func getMainWorktree(workspace *v1alpha1.Workspace) *v1alpha1.MainWorktree {
	return cmp.Or(workspace.Status.MainWorktree, &v1alpha1.MainWorktree{Path: workspace.Spec.Path})
}

func isEnabledIn(workspace *v1alpha1.Workspace, advisor string) bool {
	return slices.Contains(workspace.Spec.Enable, advisor) || slices.Contains(getMainWorktree(workspace).Enable, advisor)
}

func matchesPath(patterns []string, workspace *v1alpha1.Workspace) bool {
	return Matches(patterns, workspace.Spec.Path) || Matches(patterns, getMainWorktree(workspace).Path)
}

// IsInScope reports whether every selector that spec sets matches workspace. It ignores spec.DisabledWorkspaces.
func IsInScope(spec v1alpha1.Scope, workspace *v1alpha1.Workspace) bool {
	if len(spec.Workspaces) > 0 && !matchesPath(spec.Workspaces, workspace) {
		return false
	}
	if git := workspace.Status.Git; len(spec.Remotes) > 0 && (git == nil || !Matches(spec.Remotes, git.Remote)) {
		return false
	}
	if spec.WorkspaceSelector == nil {
		return true
	}
	selector, err := metav1.LabelSelectorAsSelector(spec.WorkspaceSelector)
	return err == nil && selector.Matches(labels.Merge(getMainWorktree(workspace).Labels, workspace.Labels))
}

// Matches reports whether any pattern is a substring of the value or, with a leading =, all of it.
func Matches(patterns []string, value string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.TrimSpace(pattern)
		if exact, ok := strings.CutPrefix(pattern, "="); ok {
			return strings.TrimSuffix(strings.TrimSpace(exact), "/") == strings.TrimSuffix(value, "/")
		}
		return pattern != "" && strings.Contains(value, pattern)
	})
}
