// Package review runs a session's advisors: it splits the journal into updates, has models review them, and reports the
// results to the host. All of its state can be rebuilt from the journal and the advisors' cursors.
package review

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/catalog"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/placement"
	"wardcouncil.io/ward/internal/roster"
)

// Plan is the review configuration of one session.
type Plan struct {
	Council  v1alpha1.CouncilSpec
	Advisors []AdvisorConfig
	// Resume restarts halted advisors when it changes.
	Resume string
	// Live is false for a replay. In a live session, advisors skip the turns that ended before they joined, and wait for a
	// cooldown to end instead of marking the work unreviewed.
	Live bool
}

// AdvisorConfig is the configuration of one advisor in a session.
type AdvisorConfig struct {
	Name    string
	Spec    v1alpha1.AdvisorSpec
	Persona catalog.Persona
	Created time.Time
	// Models holds the advisor's Model followed by its fallbacks. Model is Models[0].
	Models []Endpoint
	Model  Endpoint
	// Workspace is where its lessons apply.
	Workspace types.NamespacedName
	// ConfigError is why the advisor cannot work: its preset does not exist.
	ConfigError string
	Paused      bool
	// HasExclusivePrefix is true if no other advisor shares its prompts' prefix.
	HasExclusivePrefix bool
	// LoadsSkills is true if any advisor that shares that prefix has skills, since the tools are part of it.
	LoadsSkills bool
}

// Endpoint is a Model. Without a name it is the watched session's own.
type Endpoint struct {
	// Name is as in roster.ModelReference, and Object identifies the Model in the API.
	Name   string
	Object types.NamespacedName
	// Team is the namespace that a shared Model's calls are charged to. It is empty for a team's own Model.
	Team       string
	Generation int64
	// Account is the host whose agent relays the calls, and so pays for them with a key of its own.
	Account string
	Spec    v1alpha1.ModelSpec
	// ConfigError is why the Model must not be called.
	ConfigError message.Message
}

// sessionModelSpec has the assumed limits of the watched session's own model, which the agent does not report.
var sessionModelSpec = v1alpha1.ModelSpec{Provider: v1alpha1.ProviderAgent, ContextWindow: 128_000, MaxOutputTokens: 8192}

// NewPlan returns the Plan for the advisors that are active in workspace. Defaults must have been applied to all arguments.
func NewPlan(team roster.Roster, workspace *v1alpha1.Workspace, session v1alpha1.SessionSpec) Plan {
	plan := Plan{Council: team.Own.Council, Resume: session.Resume}
	advisorCounts, hasSkills := map[string]int{}, map[string]bool{}
	for _, advisor := range placement.ListActiveAdvisors(plan.Council, team.ListAdvisors(), workspace) {
		advisorConfig := AdvisorConfig{
			Name:      advisor.Name,
			Spec:      advisor.Spec,
			Created:   advisor.CreationTimestamp.Time,
			Workspace: types.NamespacedName{Namespace: workspace.Namespace, Name: workspace.GetMainWorkspace()},
			Paused:    !advisor.Spec.Required && placement.IsPaused(session, advisor.Name),
		}
		primary := team.FindAdvisorModel(advisor)
		for _, reference := range slices.Insert(team.ListFallbacks(primary.Model), 0, primary) {
			advisorConfig.Models = append(advisorConfig.Models, buildEndpoint(team, reference, session.Host))
		}
		advisorConfig.Model = advisorConfig.Models[0]
		var err error
		if advisorConfig.Persona, err = catalog.ResolvePersona(advisor.Spec, team.ListSkills(advisor)); err != nil {
			advisorConfig.ConfigError = err.Error()
		}
		if !advisorConfig.isEvaluator() {
			advisorCounts[advisorConfig.Model.Name]++
			hasSkills[advisorConfig.Model.Name] = hasSkills[advisorConfig.Model.Name] || len(advisorConfig.Persona.Skills)+len(advisorConfig.Persona.UnknownSkills) > 0
		}
		plan.Advisors = append(plan.Advisors, advisorConfig)
	}
	for i := range plan.Advisors {
		plan.Advisors[i].HasExclusivePrefix = advisorCounts[plan.Advisors[i].Model.Name] == 1
		plan.Advisors[i].LoadsSkills = hasSkills[plan.Advisors[i].Model.Name]
	}
	return plan
}

func buildEndpoint(team roster.Roster, reference roster.ModelReference, host string) Endpoint {
	endpoint := Endpoint{Name: reference.Name, Object: types.NamespacedName{Namespace: team.Own.Namespace, Name: reference.Name}, Spec: sessionModelSpec}
	if model := reference.Model; model != nil {
		endpoint.Object, endpoint.Generation, endpoint.Spec = types.NamespacedName{Namespace: model.Namespace, Name: model.Name}, model.Generation, model.Spec
		if team.IsShared(model) {
			endpoint.Team = team.Own.Namespace
		}
		if err := team.Own.Council.Budget.CheckPrices(endpoint.Spec); err != nil {
			endpoint.ConfigError = message.ModelUnusable.New(reference.Name, err)
		}
	} else if reference.Name != "" {
		endpoint.ConfigError = message.ModelNotFound.New(reference.Name)
	}
	if endpoint.isRelayed() {
		endpoint.Account = host
	}
	return endpoint
}

func (c AdvisorConfig) isEvaluator() bool { return c.Spec.Mode == v1alpha1.ModeEvaluate }

func (e Endpoint) isRelayed() bool { return e.Spec.Provider == v1alpha1.ProviderAgent || e.usesCLI() }

func (e Endpoint) usesCLI() bool { return v1alpha1.IsCLIProvider(e.Spec.Provider) }
