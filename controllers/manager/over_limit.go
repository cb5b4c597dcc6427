package manager

import (
	"context"
	"slices"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/placement"
	"wardcouncil.io/ward/internal/roster"
)

// overLimitIndex indexes cached Workspaces by the advisors that the Council's maxAdvisors excludes from them.
const overLimitIndex = "status.advisors.overLimit"

// +kubebuilder:rbac:groups=wardcouncil.io,resources=workspaces,verbs=get;list;watch

func addOverLimitIndex(mgr ctrl.Manager) error {
	return mgr.GetFieldIndexer().IndexField(context.Background(), &v1alpha1.Workspace{}, overLimitIndex, listOverLimitNames)
}

func listOverLimitNames(obj client.Object) []string {
	return placement.ListOverLimit(obj.(*v1alpha1.Workspace).Status.Advisors)
}

// describeOverLimit says where the Council's maxAdvisors excludes the advisor name. It returns nil if it does so nowhere.
func describeOverLimit(ctx context.Context, reader client.Reader, team roster.Roster, name string) (message.Message, error) {
	council, advisors := team.Own.Council, team.ListAdvisors()
	isExcludedFrom := func(workspace *v1alpha1.Workspace) bool {
		return slices.Contains(placement.ListOverLimit(placement.ComputePlacements(council, advisors, workspace)), name)
	}
	if isExcludedFrom(&v1alpha1.Workspace{}) {
		return message.OverLimitByDefault.New(council.MaxAdvisors), nil
	}
	var workspaces v1alpha1.WorkspaceList
	err := reader.List(ctx, &workspaces, client.InNamespace(team.Own.Namespace), client.MatchingFields{overLimitIndex: name}, client.UnsafeDisableDeepCopy)
	workspaceCount := 0
	for index := range workspaces.Items {
		if isExcludedFrom(&workspaces.Items[index]) { // the status of an offline host may be out of date
			workspaceCount++
		}
	}
	if workspaceCount == 0 {
		return nil, err
	}
	return message.OverLimitInWorkspaces.New(workspaceCount, council.MaxAdvisors), err
}
