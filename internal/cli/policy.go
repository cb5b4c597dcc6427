package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/policy"
)

// resolvePolicy returns the policy in force in directory, with the API's Policies if Ward is running.
// If the API fails, the result has the rest, and the error in its Err.
func (a *app) resolvePolicy(ctx context.Context, directory string) (*policy.Effective, error) {
	directory, directoryErr := resolveDirectory(directory)
	wardHome, homeErr := home.Find()
	if err := errors.Join(directoryErr, homeErr); err != nil {
		return nil, err
	}
	applied, err := a.listAppliedPolicies(ctx, wardHome)
	effective := policy.Resolve(wardHome, directory, applied)
	if err != nil && !errors.Is(err, hostapi.ErrNotRunning) {
		effective.Err = errors.Join(effective.Err, fmt.Errorf("cannot list the API's Policies: %w", err))
	}
	return effective, nil
}

func (a *app) listAppliedPolicies(ctx context.Context, wardHome home.Dir) (policy.Applied, error) {
	api, err := a.newAPIClient()
	if err != nil {
		return policy.Applied{}, err
	}
	var workspaces v1alpha1.WorkspaceList
	inNamespace := client.InNamespace(getHomeNamespace())
	_, policies, err := listTeamObjects(ctx, api)
	if err != nil || len(policies) == 0 {
		return policy.Applied{}, err
	}
	hostName, err := wardHome.EnsureHostName()
	err = errors.Join(err, api.List(ctx, &workspaces, inNamespace))
	own := slices.DeleteFunc(workspaces.Items, func(w v1alpha1.Workspace) bool { return w.Spec.Host != hostName })
	return policy.Applied{Policies: policies, Workspaces: own}, err
}
