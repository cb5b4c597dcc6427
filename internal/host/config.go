package host

import (
	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/policy"
)

// Config is the host's latest copy of the API's objects, with defaults applied.
type Config struct {
	Council    v1alpha1.CouncilSpec    `json:"council"`
	Advisors   []v1alpha1.Advisor      `json:"advisors,omitempty"`
	Workspaces []v1alpha1.Workspace    `json:"workspaces,omitempty"`
	Engines    []v1alpha1.MemoryEngine `json:"engines,omitempty"`
	Policies   []v1alpha1.Policy       `json:"policies,omitempty"`
}

// resolvePolicy returns the policy in force in dir, which is a session's directory or a worktree that it has moved to.
// It reads a few small files and takes no lock of the host. The result is never nil, and is empty while Ward is disabled.
func (e *environment) resolvePolicy(dir string) *policy.Effective {
	if dir == "" || !e.isEnabled() {
		return &policy.Effective{Root: dir}
	}
	config := e.config.Load()
	return policy.Resolve(e.Home, dir, policy.Applied{Policies: config.Policies, Workspaces: config.Workspaces})
}

// listProjectAdvisors returns the allowed Advisors of the repository that contains dir, if council permits them.
func (e *environment) listProjectAdvisors(council *v1alpha1.CouncilSpec, dir string) []v1alpha1.ProjectAdvisor {
	if dir == "" || !council.PermitsProjectAdvisors(e.Remote) {
		return nil
	}
	return policy.Resolve(e.Home, dir, policy.Applied{}).Advisors
}

// ListProjectAdvisors returns the allowed Advisors of the repository that contains dir, if council permits them.
func (h *Host) ListProjectAdvisors(council *v1alpha1.CouncilSpec, dir string) []v1alpha1.ProjectAdvisor {
	return h.env.listProjectAdvisors(council, dir)
}

// ListLocalEngines returns the engines that run on a host, the default one first.
func (c *Config) ListLocalEngines() []*v1alpha1.MemoryEngine {
	defaultEngine, _ := memory.FindEngine(c.Engines, v1alpha1.DefaultEngine)
	engines := []*v1alpha1.MemoryEngine{defaultEngine}
	for index := range c.Engines {
		if engine := &c.Engines[index]; engine != defaultEngine && engine.Spec.Local() {
			engines = append(engines, engine)
		}
	}
	return engines
}

// GitState describes the repository that contains dir. It returns nil if there is none.
func GitState(dir string) (*v1alpha1.GitState, error) {
	state, err := git.ReadState(dir)
	if state == nil {
		return nil, err
	}
	return &v1alpha1.GitState{Remote: state.Remote, Branch: state.Branch, Head: state.Head}, nil
}

func buildDeliveryPolicy(council *v1alpha1.CouncilSpec) advice.Policy {
	return advice.Policy{
		Interrupt:        convertSeverities(council.Delivery.Interrupt),
		Coalesce:         council.Delivery.Coalesce.Duration.Duration,
		MaxInterruptions: int(council.Delivery.MaxInterruptions),
		CancelOnBlocker:  council.Intervention.CancelOnBlocker,
		HoldStop:         council.Review.HoldStop,
		RetryDelay:       council.Retry.Delay.Duration.Duration,
		CanRetry:         council.Retry.Allows,
		MaxRetries:       int(*council.Retry.MaxAttempts),
	}
}

func convertSeverities(severities []v1alpha1.Severity) []advice.Severity {
	converted := make([]advice.Severity, len(severities))
	for index, severity := range severities {
		converted[index] = advice.Severity(severity)
	}
	return converted
}
