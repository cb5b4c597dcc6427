package host

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/placement"
)

const (
	maxPlacements = 200
	// directoryResyncInterval is the interval between inspections of a directory that has no session activity.
	directoryResyncInterval = 5 * time.Minute
)

// WorkspaceStore is the part of the host that WorkspaceReconciler uses.
type WorkspaceStore interface {
	FindWorkspaceDirectory(workspace string) (dir string, opened bool)
	IsWorkspaceShared(workspace string) bool
	IsShared(session string) bool
	DescribeMainWorktree(config *host.Config, workspace string) *v1alpha1.MainWorktree
	ListProjectAdvisors(council *v1alpha1.CouncilSpec, dir string) []v1alpha1.ProjectAdvisor
}

// WorkspaceReconciler writes the status of this host's Workspaces.
type WorkspaceReconciler struct {
	Connection
	Host   WorkspaceStore
	Points RestorePoints
	// MaskText masks secrets in an error text before it is logged or published.
	MaskText func(string) string
	Log      logr.Logger
}

// directoryState is the result of inspectDirectory.
type directoryState struct {
	opened  bool
	statErr error
	git     *v1alpha1.GitState
	gitErr  error
	// projectAdvisors are allowed by the user and permitted by the Council.
	projectAdvisors []v1alpha1.ProjectAdvisor
	mainWorktree    *v1alpha1.MainWorktree
}

// SetupWithManager registers the reconciler.
func (r *WorkspaceReconciler) SetupWithManager(mgr ctrl.Manager) error {
	all := handler.EnqueueRequestsFromMapFunc(r.listWorkspaceRequests)
	return ctrl.NewControllerManagedBy(mgr).WithOptions(buildControllerOptions()).
		For(&v1alpha1.Workspace{}).
		Watches(&v1alpha1.Workspace{}, all, controllers.OnPlacementChange). // linked worktrees inherit overrides
		Watches(&v1alpha1.Advisor{}, all, controllers.OnSpecChange).
		Watches(&v1alpha1.SharedResource{}, all, controllers.OnSpecChange).
		Watches(&v1alpha1.Council{}, all, controllers.OnSpecChange).
		Watches(&v1alpha1.Session{}, controllers.EnqueueCoalesced(r.listSessionWorkspaces)).
		WatchesRawSource(r.watchPoints()).
		Complete(r)
}

// Reconcile updates the status of one Workspace, or deletes it if it is unused and older than the retention.
func (r *WorkspaceReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var obj v1alpha1.Workspace
	if err := r.Client.Get(ctx, request.NamespacedName, &obj); err != nil || obj.Spec.Host != r.HostName {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if r.isPrivate(obj.Name) {
		return ctrl.Result{}, client.IgnoreNotFound(r.Client.Delete(ctx, &obj))
	}
	clearForeignFields(&obj.Status)
	config, err := ReadConfig(ctx, r.Client, r.Namespace, r.HostName)
	if err != nil {
		return ctrl.Result{}, err
	}
	directory := r.inspectDirectory(obj.Name, &config.Council)
	directory.mainWorktree = r.Host.DescribeMainWorktree(&config, obj.Name)
	if !directory.opened && hasNoOverrides(&obj) && time.Since(obj.CreationTimestamp.Time) > config.Council.Retention.Duration.Duration {
		return ctrl.Result{}, client.IgnoreNotFound(r.Client.Delete(ctx, &obj, client.Preconditions{ResourceVersion: &obj.ResourceVersion}))
	}
	if status := r.reconcilePoints(ctx, &obj, computeWorkspaceStatus(obj.DeepCopy(), config, directory)); !equality.Semantic.DeepEqual(status, obj.Status) {
		obj.Status = status
		err = controllers.ApplyStatus(ctx, r.Client, &obj, hostOwner)
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: directoryResyncInterval}, nil
}

// ensureWorkspace creates the Workspace name for dir, unless it exists.
func (c Connection) ensureWorkspace(ctx context.Context, name, dir string) error {
	var obj v1alpha1.Workspace
	if err := c.Client.Get(ctx, c.buildKey(name), &obj); !apierrors.IsNotFound(err) {
		return err
	}
	obj.Namespace, obj.Name = c.Namespace, name
	obj.Spec = v1alpha1.WorkspaceSpec{Host: c.HostName, Owner: c.Owner, Path: dir}
	return client.IgnoreAlreadyExists(c.Client.Create(ctx, &obj, client.FieldOwner(hostOwner)))
}

// clearForeignFields clears the fields of status that belong to field managers other than hostOwner.
func clearForeignFields(status *v1alpha1.WorkspaceStatus) {
	status.Heartbeat, status.MemoryEngines = nil, nil
}

// inspectDirectory uses the directory that the host recorded for the Workspace name. It never trusts spec.path.
func (r *WorkspaceReconciler) inspectDirectory(name string, council *v1alpha1.CouncilSpec) directoryState {
	dir, opened := r.Host.FindWorkspaceDirectory(name)
	if !opened {
		return directoryState{}
	}
	_, err := os.Stat(dir)
	gitState, gitErr := host.GitState(dir)
	return directoryState{opened: true, statErr: err, git: gitState, gitErr: gitErr, projectAdvisors: r.Host.ListProjectAdvisors(council, dir)}
}

func hasNoOverrides(obj *v1alpha1.Workspace) bool {
	return len(obj.Spec.Enable)+len(obj.Spec.Disable)+len(obj.Labels) == 0
}

func computeWorkspaceStatus(obj *v1alpha1.Workspace, config host.Config, directory directoryState) v1alpha1.WorkspaceStatus {
	status := &obj.Status
	if directory.gitErr == nil { // a transient error must not stop the advisors that are scoped by remote
		status.Git = directory.git
	}
	status.ProjectAdvisors, status.MainWorktree = directory.projectAdvisors, directory.mainWorktree
	placements := placement.ComputePlacements(config.Council, config.Advisors, obj)
	status.Advisors = placements[:min(len(placements), maxPlacements)]
	var active, stillRequired []string
	for _, placement := range placements {
		if placement.Active {
			active = append(active, placement.Name)
		}
		if placement.Required && slices.Contains(obj.Spec.Disable, placement.Name) {
			stillRequired = append(stillRequired, placement.Name)
		}
	}
	summary := "no advisor runs here"
	if len(active) > 0 {
		summary = "advisors: " + strings.Join(active, ", ")
	}
	if len(stillRequired) > 0 {
		summary += "; spec.disable is ignored for required advisors: " + strings.Join(stillRequired, ", ")
	}
	switch {
	case directory.statErr != nil:
		controllers.MarkStalled(&status.Health, obj.Generation, "FolderUnavailable", message.Verbatim(fmt.Sprintf("cannot read the directory: %v", directory.statErr)))
	case directory.gitErr != nil:
		controllers.MarkReady(&status.Health, obj.Generation, "GitUnavailable", message.Verbatim(fmt.Sprintf("%s; %v", summary, directory.gitErr)))
	case !directory.opened:
		controllers.MarkReady(&status.Health, obj.Generation, "NoSession", message.Verbatim("no session yet; "+summary))
	default:
		controllers.MarkReady(&status.Health, obj.Generation, "Watched", message.Verbatim(summary))
	}
	return *status
}

func (r *WorkspaceReconciler) listSessionWorkspaces(obj client.Object) []string {
	if session, ok := obj.(*v1alpha1.Session); ok && session.Spec.Host == r.HostName {
		return []string{session.Spec.Workspace}
	}
	return nil
}
