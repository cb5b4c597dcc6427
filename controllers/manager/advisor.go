package manager

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/catalog"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/roster"
)

// sessionModel denotes the watched session's own model. It is not a valid Model name.
const sessionModel = "(session)"

// teamModel denotes the default Model of each team that an Advisor is shared with.
const teamModel = "(team)"

// AdvisorReconciler writes the status of Advisors: readiness, session count and spend.
type AdvisorReconciler struct {
	Client client.Client
	Shared SharedNamespace
}

// +kubebuilder:rbac:groups=wardcouncil.io,resources=sessions,verbs=get;list;watch
// +kubebuilder:rbac:groups=wardcouncil.io,resources=advisors/status,verbs=patch

// SetupWithManager registers the reconciler.
func (r *AdvisorReconciler) SetupWithManager(mgr ctrl.Manager) error {
	if err := errors.Join(byAdvisor.addIndex(mgr), addOverLimitIndex(mgr)); err != nil {
		return err
	}
	// Specs and the usability of Models rarely change, so each change reconciles every Advisor that it may affect.
	all := handler.EnqueueRequestsFromMapFunc(r.listAdvisorRequests)
	return r.Shared.watchNamespaces(ctrl.NewControllerManagedBy(mgr), all).
		For(&v1alpha1.Advisor{}, controllers.OnSpecChange).
		Watches(&v1alpha1.Advisor{}, controllers.EnqueueCoalesced(listOwnName)).
		Watches(&v1alpha1.Session{}, controllers.EnqueueCoalesced(byAdvisor.listNames)).
		Watches(&v1alpha1.Workspace{}, controllers.EnqueueCoalesced(listOverLimitNames)).
		Watches(&v1alpha1.SharedResource{}, enqueueSources(v1alpha1.KindAdvisor)).
		Watches(&v1alpha1.Advisor{}, all, controllers.OnSpecChange).
		Watches(&v1alpha1.Skill{}, all, controllers.OnSpecChange).
		Watches(&v1alpha1.Council{}, all).
		Watches(&v1alpha1.Model{}, all, onUsabilityChange).
		Complete(r)
}

func (r *AdvisorReconciler) listAdvisorRequests(ctx context.Context, obj client.Object) []ctrl.Request {
	return controllers.ListRequests(ctx, r.Client, r.Shared.getAffectedNamespace(obj), &v1alpha1.AdvisorList{})
}

// advisorFacts are what an Advisor's status in one team depends on, besides its spec.
type advisorFacts struct {
	council    v1alpha1.CouncilSpec
	model      roster.ModelReference
	persona    catalog.Persona
	personaErr error
	selector   selectorCheck
	// overridingNamespace is set if a required shared Advisor replaces this one.
	overridingNamespace string
	// overLimit is set if the Council's maxAdvisors excludes it.
	overLimit message.Message
	sessions  sessionAggregate
}

// Reconcile brings one Advisor's status up to date.
func (r *AdvisorReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var advisor v1alpha1.Advisor
	if err := r.Client.Get(ctx, request.NamespacedName, &advisor); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	team, err := r.Shared.readRoster(ctx, r.Client, advisor.Namespace)
	if err != nil {
		return ctrl.Result{}, err
	}
	facts, err := gatherAdvisorFacts(ctx, r.Client, team, &advisor)
	facts.selector = r.Shared.checkSelector(&advisor)
	if err == nil && advisor.Namespace == string(r.Shared) && advisor.Spec.NamespaceSelector != nil {
		facts.overLimit, err = r.describeOverLimitInTeams(ctx, &advisor)
	}
	if err := errors.Join(err, r.Shared.sumTeams(ctx, r.Client, v1alpha1.KindAdvisor, &advisor, &facts.sessions)); err != nil {
		return ctrl.Result{}, err
	}
	status := computeAdvisorStatus(&advisor, facts)
	if equality.Semantic.DeepEqual(status, advisor.Status) {
		return ctrl.Result{}, nil
	}
	advisor.Status = status
	return ctrl.Result{}, controllers.ApplyStatus(ctx, r.Client, &advisor, summaryOwner)
}

// describeOverLimitInTeams names the teams whose maxAdvisors excludes a shared advisor. It returns nil if there is none.
func (r *AdvisorReconciler) describeOverLimitInTeams(ctx context.Context, advisor *v1alpha1.Advisor) (message.Message, error) {
	resources, err := listSharedResources(ctx, r.Client, v1alpha1.KindAdvisor, advisor.Name)
	resources = slices.DeleteFunc(resources, func(r v1alpha1.SharedResource) bool { return getReadyCondition(&r).Reason != v1alpha1.ReasonOverLimit })
	if len(resources) == 0 {
		return nil, err
	}
	return message.OverLimitInTeams.New(len(resources), resources[0].Namespace), err
}

func gatherAdvisorFacts(ctx context.Context, reader client.Reader, team roster.Roster, advisor *v1alpha1.Advisor) (facts advisorFacts, err error) {
	facts.council, facts.model = team.Own.Council, team.FindAdvisorModel(advisor)
	facts.persona, facts.personaErr = catalog.ResolvePersona(advisor.Spec, team.ListSkills(advisor))
	isOverriding := func(other v1alpha1.Advisor) bool {
		return other.Name == advisor.Name && roster.OverridesTeam(&other.Spec)
	}
	if !team.IsShared(advisor) && slices.ContainsFunc(team.ListSharedAdvisors(), isOverriding) {
		facts.overridingNamespace = team.Shared.Namespace
		return facts, nil
	}
	if facts.overLimit, err = describeOverLimit(ctx, reader, team, advisor.Name); err != nil {
		return facts, err
	}
	facts.sessions, err = byAdvisor.aggregateCached(ctx, reader, client.ObjectKey{Namespace: team.Own.Namespace, Name: advisor.Name})
	return facts, err
}

func computeAdvisorStatus(advisor *v1alpha1.Advisor, facts advisorFacts) v1alpha1.AdvisorStatus {
	status := *advisor.Status.DeepCopy()
	status.Model = cmp.Or(facts.model.Name, sessionModel)
	if facts.model.Name == "" && advisor.Spec.NamespaceSelector != nil && !facts.selector.isIgnored {
		status.Model = teamModel
	}
	status.Sessions, status.Spend = facts.sessions.liveCount, facts.sessions.spend
	status.Skills, status.UnknownSkills = nil, facts.persona.UnknownSkills
	for _, skill := range facts.persona.Skills {
		status.Skills = append(status.Skills, skill.ID)
	}
	markAdvisor(&status.Health, advisor.Generation, &advisor.Spec, facts)
	return status
}

// markAdvisor sets the conditions of an Advisor. Only its configuration can make it unready: what sessions and
// Workspaces report changes the reason and the message.
func markAdvisor(health *v1alpha1.Health, generation int64, spec *v1alpha1.AdvisorSpec, facts advisorFacts) {
	var model usability
	if facts.model.Model != nil {
		model = getUsability(facts.model.Model)
	}
	modelName, last := facts.model.Name, facts.sessions.latest
	isModelMissing := modelName != "" && facts.model.Model == nil
	_, selectorErr := metav1.LabelSelectorAsSelector(spec.WorkspaceSelector)
	switch {
	case facts.overridingNamespace != "":
		controllers.MarkReady(health, generation, v1alpha1.ReasonOverridden, message.OverriddenByRequired.New(facts.overridingNamespace))
	case spec.Suspend:
		controllers.MarkReady(health, generation, "Suspended", message.AdvisorSuspended.New())
	case facts.personaErr != nil:
		controllers.MarkStalled(health, generation, "PresetNotFound", message.FromError(facts.personaErr))
	case selectorErr != nil:
		controllers.MarkStalled(health, generation, "InvalidSelector", message.Verbatim("spec.workspaceSelector: "+selectorErr.Error()))
	case facts.selector.err != nil:
		facts.selector.markInvalid(health, generation)
	case isModelMissing && spec.Model == "":
		controllers.MarkStalled(health, generation, "ModelNotFound", message.DefaultModelNotFound.New(modelName))
	case isModelMissing:
		controllers.MarkStalled(health, generation, "ModelNotFound", message.ModelNotFound.New(modelName))
	case model.isUnchecked:
		controllers.MarkReconciling(health, generation, "WaitingForModel", message.ModelNotChecked.New(modelName))
	case model.stalledMessage != nil:
		controllers.MarkStalled(health, generation, "ModelStalled", message.ModelUnusable.New(modelName, model.stalledMessage))
	case !v1alpha1.IsEnabled(facts.council.Enabled):
		controllers.MarkReady(health, generation, "CouncilDisabled", message.CouncilDisabled.New())
	case facts.overLimit != nil:
		controllers.MarkReady(health, generation, v1alpha1.ReasonOverLimit, facts.overLimit)
	case facts.sessions.unhealthyCount > 0:
		controllers.MarkReady(health, generation, string(facts.sessions.example.State), facts.sessions.describeUnhealthy())
	case last.State.IsPersistentError():
		// A headless session ends before a user can see its state.
		controllers.MarkReady(health, generation, string(last.State), message.UnhealthyInLastSession.New(last.State, decodeCause(last)))
	case facts.selector.isIgnored:
		facts.selector.markIgnored(health, generation)
	case len(facts.persona.UnknownSkills) > 0:
		controllers.MarkReady(health, generation, "UnknownSkills", message.SkillsNotBuiltIn.New(strings.Join(facts.persona.UnknownSkills, ", ")))
	case spec.Activation == v1alpha1.ActivationManual:
		controllers.MarkReady(health, generation, "Available", message.AdvisorManual.New())
	default:
		controllers.MarkReady(health, generation, "Available", message.AdvisorReady.New())
	}
}
