package manager

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/review"
	"wardcouncil.io/ward/internal/roster"
)

const (
	// supervisorResyncInterval is the interval between attempts to start a supervisor, and between checks of an ended session.
	supervisorResyncInterval = 10 * time.Second
	// attachGracePeriod is how long after its end a session may still get its first supervisor.
	attachGracePeriod = 10 * time.Minute
	// workspaceIndex indexes cached Sessions by the name of their Workspace.
	workspaceIndex = "spec.workspace"
)

// Hosts finds the link to a session's host. If it implements source.Source, it enqueues the sessions of each host
// that connects or disconnects.
type Hosts interface {
	// FindHost returns false if this replica has no link to it.
	FindHost(*v1alpha1.Session) (link.Host, bool)
}

// SessionReconciler runs a review.Supervisor for each session whose host is linked to this replica.
// It writes no status: the host does, from the workers' reports.
type SessionReconciler struct {
	Client client.Client
	Hosts  Hosts
	Pool   *review.Pool
	// IsCluster is false if the manager and the host are one process.
	IsCluster bool
	Shared    SharedNamespace

	// supervisors maps the name of a Session to its *runningSupervisor.
	supervisors sync.Map
	// queue is set before the first reconcile.
	queue workqueue.TypedRateLimitingInterface[ctrl.Request]
}

type runningSupervisor struct {
	*review.Supervisor
	session types.UID
	host    link.Host
}

// +kubebuilder:rbac:groups=wardcouncil.io,resources=sessions;workspaces,verbs=get;list;watch

// SetupWithManager registers the controller on every replica, and sets the StateStore of Pool.
func (r *SessionReconciler) SetupWithManager(mgr ctrl.Manager) error {
	err := mgr.GetFieldIndexer().IndexField(context.Background(), &v1alpha1.Session{}, workspaceIndex, func(obj client.Object) []string {
		return []string{obj.(*v1alpha1.Session).Spec.Workspace}
	})
	if err != nil {
		return err
	}
	r.Pool.StateStore = modelStateStore{client: r.Client, apiReader: mgr.GetAPIReader()}
	sessions := handler.EnqueueRequestsFromMapFunc(r.listAffectedSessions)
	reviews := r.Shared.watchNamespaces(ctrl.NewControllerManagedBy(mgr), sessions)
	if hostChanges, ok := r.Hosts.(source.Source); ok {
		reviews = reviews.WatchesRawSource(hostChanges)
	}
	return reviews.
		Named("session-reviews").
		WithOptions(controller.Options{NeedLeaderElection: new(false), MaxConcurrentReconciles: 32}).
		For(&v1alpha1.Session{}).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			r.queue = queue
			return nil
		})).
		Watches(&v1alpha1.Advisor{}, sessions, controllers.OnSpecChange).
		Watches(&v1alpha1.Model{}, sessions, controllers.OnSpecChange).
		Watches(&v1alpha1.Skill{}, sessions, controllers.OnSpecChange).
		Watches(&v1alpha1.SharedResource{}, sessions, controllers.OnSpecChange).
		Watches(&v1alpha1.Council{}, sessions, controllers.OnSpecChange).
		Watches(&v1alpha1.Workspace{}, sessions, controllers.OnPlacementChange).
		Complete(r)
}

// Reconcile starts, reconfigures or stops a session's supervisor.
func (r *SessionReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var session v1alpha1.Session
	if err := r.Client.Get(ctx, request.NamespacedName, &session); err != nil {
		if apierrors.IsNotFound(err) {
			r.stopSupervisor(request.NamespacedName)
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	// Every replica sees every Session, so one whose host is linked to another replica must cost no plan.
	host, isLinked := r.Hosts.FindHost(&session)
	if !isLinked || findHostGoneCondition(&session.Status.Health) != nil || isFullyReviewed(session.Status, time.Now()) {
		r.stopSupervisor(request.NamespacedName)
		return ctrl.Result{}, nil
	}
	plan, err := r.buildPlan(ctx, &session)
	if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err) // Creating the Workspace enqueues its Sessions again.
	}
	if !needsSupervisor(&session, plan, time.Now()) {
		r.stopSupervisor(request.NamespacedName)
		return ctrl.Result{}, nil
	}
	isRunning, err := r.ensureSupervisor(ctx, &session, host, plan)
	if err != nil || isRunning && session.Status.Phase != v1alpha1.PhaseEnded {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: supervisorResyncInterval}, nil
}

// ensureSupervisor starts or reconfigures the supervisor of session with plan. It returns false if host lacks the session.
func (r *SessionReconciler) ensureSupervisor(ctx context.Context, session *v1alpha1.Session, host link.Host, plan review.Plan) (isRunning bool, err error) {
	name := client.ObjectKeyFromObject(session)
	if value, ok := r.supervisors.Load(name); ok {
		supervisor := value.(*runningSupervisor)
		if err := supervisor.Err(); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Reviews stopped")
		} else if supervisor.host == host && supervisor.session == session.UID {
			supervisor.Configure(plan)
			return true, nil
		}
		r.stopSupervisor(name)
	}
	// A reconcile's context lasts as long as the manager, since no timeout is set.
	supervisor, err := review.Start(ctx, host, session.Name, r.Pool, plan)
	if errors.Is(err, link.ErrNoSession) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	r.supervisors.Store(name, &runningSupervisor{Supervisor: supervisor, session: session.UID, host: host})
	restartTime := time.Now().Add(supervisorResyncInterval) // a supervisor that fails at once must not restart in a loop
	go func() {
		<-supervisor.Done()
		r.queue.AddAfter(ctrl.Request{NamespacedName: name}, time.Until(restartTime))
	}()
	return true, nil
}

func (r *SessionReconciler) stopSupervisor(name types.NamespacedName) {
	value, ok := r.supervisors.LoadAndDelete(name)
	if !ok {
		return
	}
	supervisor := value.(*runningSupervisor)
	supervisor.Stop()
	if remote, ok := supervisor.host.(interface{ Release(session string) }); ok {
		remote.Release(name.Name)
	}
}

func (r *SessionReconciler) buildPlan(ctx context.Context, session *v1alpha1.Session) (review.Plan, error) {
	var workspace v1alpha1.Workspace
	if err := r.Client.Get(ctx, types.NamespacedName{Namespace: session.Namespace, Name: session.Spec.Workspace}, &workspace); err != nil {
		return review.Plan{}, err
	}
	if workspace.Spec.Owner != session.Spec.Owner {
		return review.Plan{}, reconcile.TerminalError(errors.New("the Session's Workspace belongs to another user"))
	}
	team, err := r.Shared.readRoster(ctx, r.Client, session.Namespace)
	if err != nil {
		return review.Plan{}, err
	}
	// A host learns of a shared Advisor from its SharedResource, and would reject its notes until then.
	team.Shared.Advisors = slices.DeleteFunc(team.Shared.Advisors, func(advisor v1alpha1.Advisor) bool {
		key := client.ObjectKey{Namespace: session.Namespace, Name: roster.FormatResourceName(v1alpha1.KindAdvisor, advisor.Name)}
		return apierrors.IsNotFound(r.Client.Get(ctx, key, &v1alpha1.SharedResource{}, client.UnsafeDisableDeepCopy))
	})
	if !team.Own.Council.PermitsProjectAdvisors(r.IsCluster) {
		workspace.Status.ProjectAdvisors = nil // a developer can write this status
	}
	plan := review.NewPlan(team, &workspace, session.Spec)
	plan.Live = true
	return plan, nil
}

// isFullyReviewed reports whether a session needs no supervisor under any plan. That is true of most retained
// sessions, and avoids building a plan for them.
func isFullyReviewed(status v1alpha1.SessionStatus, now time.Time) bool {
	return status.Phase == v1alpha1.PhaseEnded && !hasEndedRecently(status, now) &&
		!slices.ContainsFunc(status.Advisors, func(a v1alpha1.AdvisorProgress) bool { return a.Backlog > 0 })
}

func hasEndedRecently(status v1alpha1.SessionStatus, now time.Time) bool {
	return status.LastActivity != nil && now.Sub(status.LastActivity.Time) < attachGracePeriod
}

// needsSupervisor reports whether session is live, or has ended with events that an advisor in plan must still review.
func needsSupervisor(session *v1alpha1.Session, plan review.Plan, now time.Time) bool {
	status := session.Status
	if status.Phase != v1alpha1.PhaseEnded {
		return true
	}
	return slices.ContainsFunc(plan.Advisors, func(advisor review.AdvisorConfig) bool {
		if i := slices.IndexFunc(status.Advisors, func(a v1alpha1.AdvisorProgress) bool { return a.Name == advisor.Name }); i >= 0 {
			return status.Advisors[i].Backlog > 0 && !advisor.Paused
		}
		// A short session can end before its advisors have reported for the first time.
		return hasEndedRecently(status, now) && !advisor.Created.After(status.LastActivity.Time)
	})
}

// listAffectedSessions maps a Workspace to its Sessions, and any other object to all Sessions of the teams that use it.
func (r *SessionReconciler) listAffectedSessions(ctx context.Context, object client.Object) []ctrl.Request {
	if _, isWorkspace := object.(*v1alpha1.Workspace); isWorkspace {
		return controllers.ListRequests(ctx, r.Client, object.GetNamespace(), &v1alpha1.SessionList{}, client.MatchingFields{workspaceIndex: object.GetName()})
	}
	return controllers.ListRequests(ctx, r.Client, r.Shared.getAffectedNamespace(object), &v1alpha1.SessionList{})
}
